/* HMAC-SHA-256. */
#include "arguments.h"
#include "bearssl_sha256.h"
#include "secret.h"

#include <bearssl_hmac.h>
#include <sgx_tcrypto.h>

typedef struct {
    br_hmac_key_context key;
    br_hmac_context message;
} hmac_state;

static void start(hmac_state *hmac, const uint8_t *key, int key_size) {
    br_hmac_key_init(&hmac->key, &nsgx_bearssl_sha256, key, (size_t)key_size);
    br_hmac_init(&hmac->message, &hmac->key, 0);
}

static sgx_status_t take_tag(hmac_state *hmac, uint8_t *tag, int tag_size) {
    if (tag_size > SGX_HMAC256_MAC_SIZE) {
        memset(tag, 0, (size_t)tag_size);
        return SGX_ERROR_UNEXPECTED; /* as Intel's library */
    }
    sgx_hmac_256bit_tag_t whole;
    br_hmac_out(&hmac->message, whole);
    memcpy(tag, whole, (size_t)tag_size);
    nsgx_wipe(whole, sizeof whole);
    br_hmac_init(&hmac->message, &hmac->key, 0);
    return SGX_SUCCESS;
}

sgx_status_t sgx_hmac_sha256_msg(const unsigned char *data, int size, const unsigned char *key, int key_size,
                                 unsigned char *tag, int tag_size) {
    if (!is_filled_buffer(data, size) || !is_filled_buffer(key, key_size) || !is_filled_buffer(tag, tag_size))
        return SGX_ERROR_INVALID_PARAMETER;
    hmac_state hmac;
    start(&hmac, key, key_size);
    br_hmac_update(&hmac.message, data, (size_t)size);
    const sgx_status_t status = take_tag(&hmac, tag, tag_size);
    nsgx_wipe(&hmac, sizeof hmac);
    nsgx_wipe_stack();
    return status;
}

sgx_status_t sgx_hmac256_init(const unsigned char *key, int key_size, sgx_hmac_state_handle_t *handle) {
    if (!is_filled_buffer(key, key_size) || handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    hmac_state *hmac = malloc(sizeof *hmac);
    if (hmac == NULL)
        return SGX_ERROR_OUT_OF_MEMORY;
    start(hmac, key, key_size);
    nsgx_wipe_stack();
    *handle = hmac;
    return SGX_SUCCESS;
}

sgx_status_t sgx_hmac256_update(const uint8_t *data, int size, sgx_hmac_state_handle_t handle) {
    if (!is_filled_buffer(data, size) || handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    br_hmac_update(&((hmac_state *)handle)->message, data, (size_t)size);
    return SGX_SUCCESS;
}

sgx_status_t sgx_hmac256_final(unsigned char *tag, int tag_size, sgx_hmac_state_handle_t handle) {
    if (!is_filled_buffer(tag, tag_size) || handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    const sgx_status_t status = take_tag(handle, tag, tag_size);
    nsgx_wipe_stack();
    return status;
}

sgx_status_t sgx_hmac256_close(sgx_hmac_state_handle_t handle) {
    if (handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    nsgx_wipe_and_free(handle, sizeof(hmac_state));
    return SGX_SUCCESS;
}
