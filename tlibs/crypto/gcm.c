/* AES-128-GCM. */
#include "aes.h"
#include "arguments.h"
#include "openssl_support.h"
#include "secret.h"

#include <sgx_tcrypto.h>

typedef struct {
    nsgx_aes aes;
    GCM128_CONTEXT *mode;
    bool too_long; /* past the 64 GiB that one IV can cover */
} gcm_state;

static bool is_start(const uint8_t *key, const uint8_t *iv, uint32_t iv_size, const uint8_t *associated,
                     uint32_t associated_size) {
    return key != NULL && iv != NULL && iv_size == SGX_AESGCM_IV_SIZE &&
           is_buffer_or_empty(associated, associated_size);
}

static bool is_message(const uint8_t *input, uint32_t size, const uint8_t *output,
                       const uint8_t *associated) {
    return is_buffer_or_empty(input, size) && is_buffer_or_empty(output, size) &&
           (input != NULL || associated != NULL);
}

static void finish(gcm_state *gcm) {
    CRYPTO_gcm128_release(gcm->mode);
    nsgx_wipe(gcm, sizeof *gcm);
    nsgx_wipe_stack();
}

static sgx_status_t start(gcm_state *gcm, const uint8_t *key, const uint8_t *iv, const uint8_t *associated,
                          uint32_t associated_size) {
    nsgx_aes_init(&gcm->aes, key);
    gcm->too_long = false;
    gcm->mode = CRYPTO_gcm128_new(&gcm->aes.schedule, gcm->aes.encrypt_block);
    if (gcm->mode == NULL) {
        finish(gcm);
        return SGX_ERROR_OUT_OF_MEMORY;
    }
    CRYPTO_gcm128_setiv(gcm->mode, iv, SGX_AESGCM_IV_SIZE);
    CRYPTO_gcm128_aad(gcm->mode, associated, associated_size);
    return SGX_SUCCESS;
}

static void encrypt_step(void *state, const uint8_t *input, uint8_t *output, size_t size) {
    gcm_state *gcm = state;
    if (gcm->too_long ||
        CRYPTO_gcm128_encrypt_ctr32(gcm->mode, input, output, size, gcm->aes.encrypt_counted)) {
        gcm->too_long = true;
        memset(output, 0, size); /* it may hold the plaintext */
    }
}

static void decrypt_step(void *state, const uint8_t *input, uint8_t *output, size_t size) {
    gcm_state *gcm = state;
    CRYPTO_gcm128_decrypt_ctr32(gcm->mode, input, output, size, gcm->aes.encrypt_counted);
}

sgx_status_t sgx_rijndael128GCM_encrypt(const sgx_aes_gcm_128bit_key_t *key, const uint8_t *input,
                                        uint32_t size, uint8_t *output, const uint8_t *iv, uint32_t iv_size,
                                        const uint8_t *associated, uint32_t associated_size,
                                        sgx_aes_gcm_128bit_tag_t *tag) {
    if (!is_start((const uint8_t *)key, iv, iv_size, associated, associated_size) ||
        !is_message(input, size, output, associated) || tag == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    gcm_state gcm;
    const sgx_status_t status = start(&gcm, *key, iv, associated, associated_size);
    if (status != SGX_SUCCESS)
        return status;
    nsgx_cipher_run(encrypt_step, &gcm, input, output, size);
    CRYPTO_gcm128_tag(gcm.mode, *tag, sizeof *tag);
    finish(&gcm);
    return SGX_SUCCESS;
}

sgx_status_t sgx_rijndael128GCM_decrypt(const sgx_aes_gcm_128bit_key_t *key, const uint8_t *input,
                                        uint32_t size, uint8_t *output, const uint8_t *iv, uint32_t iv_size,
                                        const uint8_t *associated, uint32_t associated_size,
                                        const sgx_aes_gcm_128bit_tag_t *tag) {
    if (!is_start((const uint8_t *)key, iv, iv_size, associated, associated_size) ||
        !is_message(input, size, output, associated) || tag == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    gcm_state gcm;
    sgx_status_t status = start(&gcm, *key, iv, associated, associated_size);
    if (status != SGX_SUCCESS)
        return status;
    nsgx_cipher_run(decrypt_step, &gcm, input, output, size);
    if (CRYPTO_gcm128_finish(gcm.mode, *tag, sizeof *tag) != 0) {
        if (size > 0)
            nsgx_wipe(output, size);
        status = SGX_ERROR_MAC_MISMATCH;
    }
    finish(&gcm);
    return status;
}

sgx_status_t sgx_aes_gcm128_enc_init(const uint8_t *key, const uint8_t *iv, uint32_t iv_size,
                                     const uint8_t *associated, uint32_t associated_size,
                                     sgx_aes_state_handle_t *handle) {
    if (!is_start(key, iv, iv_size, associated, associated_size) || handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    gcm_state *gcm = malloc(sizeof *gcm);
    if (gcm == NULL)
        return SGX_ERROR_OUT_OF_MEMORY;
    const sgx_status_t status = start(gcm, key, iv, associated, associated_size);
    if (status == SGX_SUCCESS)
        *handle = gcm;
    else
        free(gcm);
    nsgx_wipe_stack();
    return status;
}

sgx_status_t sgx_aes_gcm128_enc_update(uint8_t *input, uint32_t size, uint8_t *output,
                                       sgx_aes_state_handle_t handle) {
    if (!is_filled_buffer(input, size) || output == NULL || handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    gcm_state *gcm = handle;
    nsgx_cipher_run(encrypt_step, gcm, input, output, size);
    nsgx_wipe_stack();
    return gcm->too_long ? SGX_ERROR_INVALID_PARAMETER : SGX_SUCCESS;
}

sgx_status_t sgx_aes_gcm128_enc_get_mac(uint8_t *tag, sgx_aes_state_handle_t handle) {
    const gcm_state *gcm = handle;
    if (tag == NULL || gcm == NULL || gcm->too_long)
        return SGX_ERROR_INVALID_PARAMETER;
    /* Taking the tag ends OpenSSL's message, and the caller's may go on. */
    GCM128_CONTEXT *copy = nsgx_copy_openssl_object(gcm->mode);
    if (copy == NULL)
        return SGX_ERROR_OUT_OF_MEMORY;
    CRYPTO_gcm128_tag(copy, tag, SGX_AESGCM_MAC_SIZE);
    CRYPTO_gcm128_release(copy);
    nsgx_wipe_stack();
    return SGX_SUCCESS;
}

sgx_status_t sgx_aes_gcm_close(sgx_aes_state_handle_t handle) {
    if (handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    finish(handle);
    free(handle);
    return SGX_SUCCESS;
}
