/* The verifier's uses of OpenSSL. Every function here fails closed when memory runs out. */
#ifndef NSGX_CORE_CRYPTO_H
#define NSGX_CORE_CRYPTO_H

#include <nsgx_verify.h>
#include <openssl/evp.h>
#include <openssl/x509.h>
#include <stdbool.h>

/* `OWNED(X509) certificate = ...` frees the object at the end of the block. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define OWNED(type) __attribute__((cleanup(release_##type))) type *
#define DEFINE_OWNED(type)                                                                                   \
    static inline void release_##type(type **object) { /* NOLINT(bugprone-macro-parentheses) */              \
        type##_free(*object);                                                                                \
    }

DEFINE_OWNED(ASN1_OBJECT)
DEFINE_OWNED(ASN1_STRING)
DEFINE_OWNED(EVP_MD_CTX)
DEFINE_OWNED(EVP_PKEY)
DEFINE_OWNED(EVP_PKEY_CTX)
DEFINE_OWNED(X509)
DEFINE_OWNED(X509_STORE)
DEFINE_OWNED(X509_STORE_CTX)

/* NULL unless the bytes are exactly one DER object of that kind. */
X509 *nsgx_parse_certificate(nsgx_bytes_t der);
X509_CRL *nsgx_parse_crl(nsgx_bytes_t der);

/* SHA-256 of the certificate's SubjectPublicKeyInfo. */
bool nsgx_hash_public_key(const X509 *certificate, uint8_t hash[32]);

/* The content of an extension; no data if it is absent or repeated. */
nsgx_bytes_t nsgx_find_extension(const X509 *certificate, const char *oid);

bool nsgx_seconds_since_1970(const ASN1_TIME *time, int64_t *seconds);

/* NULL unless x, y is a point on the curve. */
EVP_PKEY *nsgx_p256_public_key(const uint8_t point[64]);

/* Takes over r and s, either of which may be NULL. */
bool nsgx_ecdsa_holds(EVP_PKEY *key, const EVP_MD *digest, nsgx_bytes_t message, BIGNUM *r, BIGNUM *s);

#endif
