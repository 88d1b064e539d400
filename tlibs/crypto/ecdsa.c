/* ECDSA on P-256 with SHA-256. */
#include "arguments.h"
#include "openssl_support.h"
#include "p256.h"

static EC_KEY *new_key(const EC_GROUP *curve) {
    EC_KEY *key = EC_KEY_new();
    if (key != NULL && EC_KEY_set_group(key, curve))
        return key;
    EC_KEY_free(key);
    return NULL;
}

/* The nonce is drawn apart: left to itself, OpenSSL would derive it with a hash from a provider. */
static ECDSA_SIG *sign_digest(const sgx_sha256_hash_t digest, EC_KEY *key) {
    BIGNUM *inverse_nonce = NULL;
    BIGNUM *r = NULL;
    ECDSA_SIG *signature = NULL;
    if (ECDSA_sign_setup(key, NULL, &inverse_nonce, &r))
        signature = ECDSA_do_sign_ex(digest, SGX_SHA256_HASH_SIZE, inverse_nonce, r, key);
    BN_free(inverse_nonce);
    BN_free(r);
    return signature;
}

sgx_status_t sgx_ecdsa_sign(const uint8_t *data, uint32_t size, const sgx_ec256_private_t *private_key,
                            sgx_ec256_signature_t *signature, sgx_ecc_state_handle_t context) {
    if (!is_filled_buffer(data, size) || private_key == NULL || signature == NULL || context == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_sha256_hash_t digest;
    sgx_sha256_msg(data, size, &digest);

    BIGNUM *scalar = nsgx_p256_read_private(context, private_key);
    EC_KEY *key = new_key(context);
    ECDSA_SIG *pair = NULL;
    if (scalar != NULL && key != NULL && EC_KEY_set_private_key(key, scalar))
        pair = sign_digest(digest, key);
    const bool done = pair != NULL &&
                      nsgx_write_number(ECDSA_SIG_get0_r(pair), signature->x, sizeof signature->x) &&
                      nsgx_write_number(ECDSA_SIG_get0_s(pair), signature->y, sizeof signature->y);
    ECDSA_SIG_free(pair);
    EC_KEY_free(key);
    BN_free(scalar);
    return nsgx_openssl_outcome(nsgx_status_of(done));
}

static ECDSA_SIG *read_signature(const sgx_ec256_signature_t *signature) {
    ECDSA_SIG *pair = ECDSA_SIG_new();
    BIGNUM *r = nsgx_read_number(signature->x, sizeof signature->x);
    BIGNUM *s = nsgx_read_number(signature->y, sizeof signature->y);
    if (pair != NULL && ECDSA_SIG_set0(pair, r, s))
        return pair;
    ECDSA_SIG_free(pair);
    BN_free(r);
    BN_free(s);
    return NULL;
}

sgx_status_t sgx_ecdsa_verify_hash(const uint8_t *digest, const sgx_ec256_public_t *public_key,
                                   const sgx_ec256_signature_t *signature, uint8_t *result,
                                   sgx_ecc_state_handle_t context) {
    if (digest == NULL || public_key == NULL || signature == NULL || result == NULL || context == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    EC_POINT *point = NULL;
    const sgx_status_t status = nsgx_p256_read_public(context, public_key, &point);
    ECDSA_SIG *pair = read_signature(signature);
    EC_KEY *key = new_key(context);
    const bool valid = point != NULL && pair != NULL && key != NULL && EC_KEY_set_public_key(key, point) &&
                       ECDSA_do_verify(digest, SGX_SHA256_HASH_SIZE, pair, key) == 1;
    *result = valid ? SGX_EC_VALID : SGX_EC_INVALID_SIGNATURE;
    EC_KEY_free(key);
    ECDSA_SIG_free(pair);
    EC_POINT_free(point);
    return nsgx_openssl_outcome(status);
}

sgx_status_t sgx_ecdsa_verify(const uint8_t *data, uint32_t size, const sgx_ec256_public_t *public_key,
                              const sgx_ec256_signature_t *signature, uint8_t *result,
                              sgx_ecc_state_handle_t context) {
    if (!is_filled_buffer(data, size))
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_sha256_hash_t digest;
    sgx_sha256_msg(data, size, &digest);
    return sgx_ecdsa_verify_hash(digest, public_key, signature, result, context);
}
