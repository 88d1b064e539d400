/* RSA-3072 signatures: PKCS #1 v1.5 with SHA-256. */
#include "arguments.h"
#include "openssl_support.h"
#include "rsa_crt.h"
#include "rsa_key.h"
#include "secret.h"

#include <openssl/obj_mac.h>
#include <sgx_spinlock.h>
#include <sgx_tcrypto.h>

/* Preparing a key takes a quarter of a verification's time, so the last public key is kept. */
static RSA *prepared(const sgx_rsa3072_public_key_t *public_key) {
    static sgx_spinlock_t lock = SGX_SPINLOCK_INITIALIZER;
    static sgx_rsa3072_public_key_t kept_bytes;
    static RSA *kept;

    sgx_spin_lock(&lock);
    if (kept == NULL || memcmp(&kept_bytes, public_key, sizeof kept_bytes) != 0) {
        RSA_free(kept);
        kept_bytes = *public_key;
        kept = nsgx_rsa_key(kept_bytes.mod, sizeof kept_bytes.mod, kept_bytes.exp, sizeof kept_bytes.exp,
                            NULL, 0);
    }
    RSA *key = kept != NULL && RSA_up_ref(kept) ? kept : NULL;
    sgx_spin_unlock(&lock);
    return key;
}

static sgx_status_t verify_digest(const sgx_sha256_hash_t digest, const sgx_rsa3072_public_key_t *public_key,
                                  const sgx_rsa3072_signature_t signature, bool *valid) {
    RSA *key = prepared(public_key);
    *valid = key != NULL && RSA_verify(NID_sha256, digest, SGX_SHA256_HASH_SIZE, signature,
                                       (unsigned)RSA_size(key), key) == 1;
    const sgx_status_t status = key == NULL ? SGX_ERROR_INVALID_PARAMETER : SGX_SUCCESS;
    RSA_free(key);
    return status;
}

static sgx_status_t sign_with_d(const sgx_sha256_hash_t digest, const sgx_rsa3072_key_t *key,
                                sgx_rsa3072_signature_t signature) {
    RSA *signer = nsgx_rsa_key(key->mod, sizeof key->mod, key->e, sizeof key->e, key->d, sizeof key->d);
    if (signer == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    unsigned size = 0;
    const bool made = RSA_sign(NID_sha256, digest, SGX_SHA256_HASH_SIZE, signature, &size, signer) == 1;
    RSA_free(signer);
    return nsgx_status_of(made);
}

sgx_status_t sgx_rsa3072_sign_ex(const uint8_t *data, uint32_t size, const sgx_rsa3072_key_t *key,
                                 const sgx_rsa3072_public_key_t *public_key,
                                 sgx_rsa3072_signature_t *signature) {
    if (!is_filled_buffer(data, size) || key == NULL || signature == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_sha256_hash_t digest;
    sgx_sha256_msg(data, size, &digest);

    sgx_rsa3072_signature_t made = {0};
    sgx_status_t status =
        nsgx_rsa_sign_by_crt(digest, key, made) ? SGX_SUCCESS : sign_with_d(digest, key, made);
    if (status == SGX_ERROR_INVALID_PARAMETER)
        return nsgx_rsa_outcome(status);
    bool good = status == SGX_SUCCESS;
    if (good && public_key != NULL) {
        verify_digest(digest, public_key, made, &good);
        status = good ? SGX_SUCCESS : SGX_ERROR_INVALID_PARAMETER;
    }
    if (!good) /* a faulty signature can reveal the key */
        nsgx_wipe(made, sizeof made);
    memcpy(*signature, made, sizeof made);
    return nsgx_rsa_outcome(status);
}

sgx_status_t sgx_rsa3072_sign(const uint8_t *data, uint32_t size, const sgx_rsa3072_key_t *key,
                              sgx_rsa3072_signature_t *signature) {
    return sgx_rsa3072_sign_ex(data, size, key, NULL, signature);
}

sgx_status_t sgx_rsa3072_verify(const uint8_t *data, uint32_t size,
                                const sgx_rsa3072_public_key_t *public_key,
                                const sgx_rsa3072_signature_t *signature, sgx_rsa_result_t *result) {
    if (!is_filled_buffer(data, size) || public_key == NULL || signature == NULL || result == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_sha256_hash_t digest;
    sgx_sha256_msg(data, size, &digest);
    bool valid = false;
    const sgx_status_t status = verify_digest(digest, public_key, *signature, &valid);
    *result = valid ? SGX_RSA_VALID : SGX_RSA_INVALID_SIGNATURE;
    return nsgx_rsa_outcome(status);
}
