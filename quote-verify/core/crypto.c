#include "quote-verify/core/crypto.h"

#include <limits.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <string.h>
#include <time.h>

DEFINE_OWNED(ECDSA_SIG)

static void *parse_whole(nsgx_bytes_t der, const ASN1_ITEM *kind) {
    if (der.data == NULL || der.size > LONG_MAX)
        return NULL;
    const uint8_t *next = der.data;
    ASN1_VALUE *object = ASN1_item_d2i(NULL, &next, (long)der.size, kind);
    if (object != NULL && next != der.data + der.size) {
        ASN1_item_free(object, kind);
        return NULL;
    }
    return object;
}

X509 *nsgx_parse_certificate(nsgx_bytes_t der) {
    return parse_whole(der, ASN1_ITEM_rptr(X509));
}

X509_CRL *nsgx_parse_crl(nsgx_bytes_t der) {
    return parse_whole(der, ASN1_ITEM_rptr(X509_CRL));
}

bool nsgx_hash_public_key(const X509 *certificate, uint8_t hash[32]) {
    return ASN1_item_digest(ASN1_ITEM_rptr(X509_PUBKEY), EVP_sha256(), X509_get_X509_PUBKEY(certificate),
                            hash, NULL) == 1;
}

nsgx_bytes_t nsgx_find_extension(const X509 *certificate, const char *oid) {
    OWNED(ASN1_OBJECT) name = OBJ_txt2obj(oid, 1);
    const int index = name != NULL ? X509_get_ext_by_OBJ(certificate, name, -1) : -1;
    if (index < 0 || X509_get_ext_by_OBJ(certificate, name, index) >= 0)
        return (nsgx_bytes_t){NULL, 0};
    const ASN1_OCTET_STRING *value = X509_EXTENSION_get_data(X509_get_ext(certificate, index));
    return (nsgx_bytes_t){ASN1_STRING_get0_data(value), (size_t)ASN1_STRING_length(value)};
}

bool nsgx_seconds_since_1970(const ASN1_TIME *time, int64_t *seconds) {
    static const struct tm epoch = {.tm_year = 70, .tm_mday = 1};
    struct tm date;
    int days = 0;
    int rest = 0;
    /* Given no time, ASN1_TIME_to_tm would read the clock. */
    if (time == NULL || !ASN1_TIME_to_tm(time, &date) || !OPENSSL_gmtime_diff(&days, &rest, &epoch, &date))
        return false;
    *seconds = (int64_t)days * 24 * 60 * 60 + rest;
    return true;
}

EVP_PKEY *nsgx_p256_public_key(const uint8_t point[64]) {
    uint8_t encoded[65] = {POINT_CONVERSION_UNCOMPRESSED};
    memcpy(encoded + 1, point, 64);
    char curve[] = "P-256";
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, sizeof curve - 1),
        OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, encoded, sizeof encoded),
        OSSL_PARAM_END,
    };
    OWNED(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
    EVP_PKEY *key = NULL;
    if (context == NULL || EVP_PKEY_fromdata_init(context) != 1 ||
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters) != 1)
        return NULL;
    return key;
}

bool nsgx_ecdsa_holds(EVP_PKEY *key, const EVP_MD *digest, nsgx_bytes_t message, BIGNUM *r, BIGNUM *s) {
    OWNED(ECDSA_SIG) signature = ECDSA_SIG_new();
    if (signature == NULL || !ECDSA_SIG_set0(signature, r, s)) {
        BN_free(r);
        BN_free(s);
        return false;
    }
    uint8_t *der = NULL;
    const int size = i2d_ECDSA_SIG(signature, &der);
    OWNED(EVP_MD_CTX) context = EVP_MD_CTX_new();
    const bool holds = size > 0 && key != NULL && context != NULL &&
                       EVP_DigestVerifyInit(context, NULL, digest, NULL, key) == 1 &&
                       EVP_DigestVerify(context, der, (size_t)size, message.data, message.size) == 1;
    OPENSSL_free(der);
    return holds;
}
