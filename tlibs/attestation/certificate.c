#include "tlibs/attestation/certificate.h"

#include "abi/quote.h"
#include "quote-verify/core/crypto.h"
#include "trts/runtime.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <string.h>

DEFINE_OWNED(BIO)
DEFINE_OWNED(X509_EXTENSION)

/* An enclave has no clock that it could trust. Freshness comes from the handshake's proof of the key. */
#define VALID_FROM "20000101000000Z"
#define NEVER_EXPIRES "99991231235959Z" /* RFC 5280, 4.1.2.5 */

static quote3_error_t refuse(const char *cause) {
    nsgx_debug_log(cause);
    return SGX_QL_ERROR_INVALID_PARAMETER;
}

static int no_password(char *buffer, int size, int writing, void *context) {
    (void)buffer, (void)size, (void)writing, (void)context;
    return -1;
}

static EVP_PKEY *read_key(nsgx_bytes_t pem,
                          EVP_PKEY *(*read)(BIO *, EVP_PKEY **, pem_password_cb *, void *)) {
    OWNED(BIO) source = pem.size <= INT_MAX ? BIO_new_mem_buf(pem.data, (int)pem.size) : NULL;
    return source != NULL ? read(source, NULL, no_password, NULL) : NULL;
}

/* Takes "CN=a,O=b", or "/CN=a/O=b". */
static bool add_name_parts(X509_NAME *name, const char *text) {
    const char *separator = *text == '/' ? "/" : ",";
    for (text += *text == '/'; *text != '\0';) {
        text += strspn(text, " ");
        const size_t part_size = strcspn(text, separator);
        const size_t field_size = strcspn(text, "=");
        char field[64] = {0};
        if (field_size >= part_size || field_size >= sizeof field || part_size > INT_MAX)
            return false;
        memcpy(field, text, field_size);
        if (!X509_NAME_add_entry_by_txt(name, field, MBSTRING_UTF8, (const uint8_t *)text + field_size + 1,
                                        (int)(part_size - field_size - 1), -1, 0))
            return false;
        text += part_size + (text[part_size] != '\0');
    }
    return X509_NAME_entry_count(name) > 0;
}

static bool fill_fixed_fields(X509 *draft, EVP_PKEY *key) {
    return X509_set_version(draft, X509_VERSION_3) && ASN1_INTEGER_set(X509_get_serialNumber(draft), 1) &&
           X509_set_issuer_name(draft, X509_get_subject_name(draft)) &&
           ASN1_TIME_set_string_X509(X509_getm_notBefore(draft), VALID_FROM) &&
           ASN1_TIME_set_string_X509(X509_getm_notAfter(draft), NEVER_EXPIRES) && X509_set_pubkey(draft, key);
}

static bool add_quote(X509 *draft, const uint8_t *quote, uint32_t size) {
    OWNED(ASN1_OBJECT) name = OBJ_txt2obj(NSGX_QUOTE_EXTENSION_OID, 1);
    OWNED(ASN1_STRING) content = ASN1_OCTET_STRING_new();
    if (name == NULL || content == NULL || !ASN1_STRING_set(content, quote, (int)size))
        return false;
    OWNED(X509_EXTENSION) extension = X509_EXTENSION_create_by_OBJ(NULL, name, 0, content);
    return extension != NULL && X509_add_ext(draft, extension, -1);
}

static quote3_error_t sign_and_encode(X509 *draft, EVP_PKEY *key, uint8_t **certificate, size_t *size) {
    if (X509_sign(draft, key, EVP_PKEY_is_a(key, "ED25519") ? NULL : EVP_sha256()) <= 0)
        return refuse("the private key cannot sign a certificate");
    const int length = i2d_X509(draft, NULL);
    uint8_t *next = length > 0 ? malloc(length) : NULL;
    if (next == NULL)
        return SGX_QL_ERROR_OUT_OF_MEMORY;
    *certificate = next;
    *size = i2d_X509(draft, &next);
    return SGX_QL_SUCCESS;
}

quote3_error_t nsgx_make_tls_certificate(const char *subject, nsgx_bytes_t private_key,
                                         nsgx_bytes_t public_key, nsgx_quote_source *get_quote,
                                         uint8_t **certificate, size_t *size) {
    ERR_clear_error();
    OWNED(EVP_PKEY) key = read_key(private_key, PEM_read_bio_PrivateKey);
    OWNED(EVP_PKEY) public_half = read_key(public_key, PEM_read_bio_PUBKEY);
    OWNED(X509) draft = X509_new();
    if (draft == NULL)
        return SGX_QL_ERROR_OUT_OF_MEMORY;
    if (key == NULL || public_half == NULL)
        return refuse(
            "a key for the attested certificate is not in PEM, or the heap is too small to read it");
    if (EVP_PKEY_eq(key, public_half) != 1)
        return refuse("the keys for the attested certificate are not a pair");
    if (!add_name_parts(X509_get_subject_name(draft), subject))
        return refuse("the attested certificate's subject is not like CN=server,O=Example");

    sgx_report_data_t data = {{0}};
    if (!fill_fixed_fields(draft, key) || !nsgx_hash_public_key(draft, data.d))
        return SGX_QL_ERROR_OUT_OF_MEMORY;
    uint8_t *quote = NULL;
    uint32_t quote_size = 0;
    const quote3_error_t error = get_quote(&data, &quote, &quote_size);
    if (error != SGX_QL_SUCCESS)
        return error;
    const bool added = add_quote(draft, quote, quote_size);
    free(quote);
    return added ? sign_and_encode(draft, key, certificate, size) : SGX_QL_ERROR_OUT_OF_MEMORY;
}
