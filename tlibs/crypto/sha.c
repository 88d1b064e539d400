/* SHA-1, SHA-256 and SHA-384, through the OpenSSL interface that needs no provider. */
#include "arguments.h"
#include "secret.h"

#include <openssl/sha.h>
#include <sgx_tcrypto.h>

/* Defines the five functions of one hash. `openssl` is the prefix of OpenSSL's, `state` its context, and
 * `update_size` differs only because Intel's prototypes do. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_HASH(name, openssl, state, update_size)                                                       \
    sgx_status_t sgx_##name##_msg(const uint8_t *data, uint32_t size, sgx_##name##_hash_t *digest) {         \
        if (!is_buffer(data, size) || digest == NULL)                                                        \
            return SGX_ERROR_INVALID_PARAMETER;                                                              \
        state hash;                                                                                          \
        openssl##_Init(&hash);                                                                               \
        openssl##_Update(&hash, data, size);                                                                 \
        openssl##_Final(*digest, &hash);                                                                     \
        nsgx_wipe(&hash, sizeof hash);                                                                       \
        nsgx_wipe_stack();                                                                                   \
        return SGX_SUCCESS;                                                                                  \
    }                                                                                                        \
                                                                                                             \
    sgx_status_t sgx_##name##_init(sgx_sha_state_handle_t *handle) {                                         \
        if (handle == NULL)                                                                                  \
            return SGX_ERROR_INVALID_PARAMETER;                                                              \
        state *hash = malloc(sizeof *hash);                                                                  \
        if (hash == NULL)                                                                                    \
            return SGX_ERROR_OUT_OF_MEMORY;                                                                  \
        openssl##_Init(hash);                                                                                \
        *handle = hash;                                                                                      \
        return SGX_SUCCESS;                                                                                  \
    }                                                                                                        \
                                                                                                             \
    sgx_status_t sgx_##name##_update(const uint8_t *data, update_size size, sgx_sha_state_handle_t handle) { \
        if (!is_buffer(data, size) || handle == NULL)                                                        \
            return SGX_ERROR_INVALID_PARAMETER;                                                              \
        openssl##_Update(handle, data, size);                                                                \
        return SGX_SUCCESS;                                                                                  \
    }                                                                                                        \
                                                                                                             \
    sgx_status_t sgx_##name##_get_hash(sgx_sha_state_handle_t handle, sgx_##name##_hash_t *digest) {         \
        if (handle == NULL || digest == NULL)                                                                \
            return SGX_ERROR_INVALID_PARAMETER;                                                              \
        state copy = *(const state *)handle;                                                                 \
        openssl##_Final(*digest, &copy);                                                                     \
        nsgx_wipe(&copy, sizeof copy);                                                                       \
        nsgx_wipe_stack();                                                                                   \
        return SGX_SUCCESS;                                                                                  \
    }                                                                                                        \
                                                                                                             \
    sgx_status_t sgx_##name##_close(sgx_sha_state_handle_t handle) {                                         \
        if (handle == NULL)                                                                                  \
            return SGX_ERROR_INVALID_PARAMETER;                                                              \
        nsgx_wipe_and_free(handle, sizeof(state));                                                           \
        return SGX_SUCCESS;                                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_HASH(sha1, SHA1, SHA_CTX, size_t)
DEFINE_HASH(sha256, SHA256, SHA256_CTX, uint32_t)
DEFINE_HASH(sha384, SHA384, SHA512_CTX, uint32_t)
