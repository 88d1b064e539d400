/* AES-128-CMAC (RFC 4493). BearSSL has none, and OpenSSL's would bring three megabytes of providers into
 * every enclave that verifies a report. */
#include "aes.h"
#include "arguments.h"
#include "secret.h"

#include <sgx_tcrypto.h>

/* Data is XORed into the chain as it comes. A full block is encrypted only when more follows, since the
 * last one is treated apart. */
typedef struct {
    nsgx_aes aes;
    uint8_t chain[AES_BLOCK_SIZE];
    size_t used;
} cmac_state;

static void restart(cmac_state *cmac) {
    nsgx_wipe(cmac->chain, sizeof cmac->chain);
    cmac->used = 0;
}

static void mix(uint8_t *restrict target, const uint8_t *restrict source, size_t size) {
    for (size_t i = 0; i < size; i++)
        target[i] ^= source[i];
}

static void absorb(cmac_state *cmac, const uint8_t *data, size_t size) {
    while (size > 0) {
        if (cmac->used == AES_BLOCK_SIZE) {
            cmac->aes.encrypt_block(cmac->chain, cmac->chain, &cmac->aes.schedule);
            cmac->used = 0;
        }
        const size_t room = AES_BLOCK_SIZE - cmac->used;
        const size_t count = size < room ? size : room;
        if (count == AES_BLOCK_SIZE)
            mix(cmac->chain, data, AES_BLOCK_SIZE); /* a constant size becomes one instruction */
        else
            mix(cmac->chain + cmac->used, data, count);
        cmac->used += count;
        data += count;
        size -= count;
    }
}

/* Multiplies by x in GF(2^128), with no branch on the secret. */
static void next_subkey(uint8_t subkey[AES_BLOCK_SIZE]) {
    const uint8_t reduction = (uint8_t)(-(subkey[0] >> 7) & 0x87);
    for (size_t i = 0; i + 1 < AES_BLOCK_SIZE; i++)
        subkey[i] = (uint8_t)(subkey[i] << 1 | subkey[i + 1] >> 7);
    subkey[AES_BLOCK_SIZE - 1] = (uint8_t)(subkey[AES_BLOCK_SIZE - 1] << 1 ^ reduction);
}

static void take_tag(cmac_state *cmac, uint8_t tag[AES_BLOCK_SIZE]) {
    uint8_t subkey[AES_BLOCK_SIZE] = {0};
    cmac->aes.encrypt_block(subkey, subkey, &cmac->aes.schedule);
    next_subkey(subkey);
    if (cmac->used < AES_BLOCK_SIZE) {
        cmac->chain[cmac->used] ^= 0x80;
        next_subkey(subkey);
    }
    mix(cmac->chain, subkey, AES_BLOCK_SIZE);
    cmac->aes.encrypt_block(cmac->chain, tag, &cmac->aes.schedule);
    nsgx_wipe(subkey, sizeof subkey);
    restart(cmac);
}

sgx_status_t sgx_rijndael128_cmac_msg(const sgx_cmac_128bit_key_t *key, const uint8_t *data, uint32_t size,
                                      sgx_cmac_128bit_tag_t *tag) {
    if (key == NULL || !is_buffer(data, size) || tag == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    cmac_state cmac;
    nsgx_aes_init(&cmac.aes, *key);
    restart(&cmac);
    absorb(&cmac, data, size);
    take_tag(&cmac, *tag);
    nsgx_wipe(&cmac, sizeof cmac);
    nsgx_wipe_stack();
    return SGX_SUCCESS;
}

sgx_status_t sgx_cmac128_init(const sgx_cmac_128bit_key_t *key, sgx_cmac_state_handle_t *handle) {
    if (key == NULL || handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    cmac_state *cmac = malloc(sizeof *cmac);
    if (cmac == NULL)
        return SGX_ERROR_OUT_OF_MEMORY;
    nsgx_aes_init(&cmac->aes, *key);
    restart(cmac);
    nsgx_wipe_stack();
    *handle = cmac;
    return SGX_SUCCESS;
}

sgx_status_t sgx_cmac128_update(const uint8_t *data, uint32_t size, sgx_cmac_state_handle_t handle) {
    if (!is_buffer(data, size) || handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    absorb(handle, data, size);
    nsgx_wipe_stack();
    return SGX_SUCCESS;
}

sgx_status_t sgx_cmac128_final(sgx_cmac_state_handle_t handle, sgx_cmac_128bit_tag_t *tag) {
    if (handle == NULL || tag == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    take_tag(handle, *tag);
    nsgx_wipe_stack();
    return SGX_SUCCESS;
}

sgx_status_t sgx_cmac128_close(sgx_cmac_state_handle_t handle) {
    if (handle == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    nsgx_wipe_and_free(handle, sizeof(cmac_state));
    return SGX_SUCCESS;
}
