/* AES-128-CTR with a counter of any width. */
#include "aes.h"
#include "arguments.h"
#include "secret.h"

#include <sgx_tcrypto.h>

typedef unsigned __int128 block_number;

typedef struct {
    nsgx_aes aes;
    block_number counter;
    block_number counting_bits;
} ctr_state;

static block_number swap_bytes(block_number value) {
    return (block_number)__builtin_bswap64((uint64_t)value) << 64 |
           __builtin_bswap64((uint64_t)(value >> 64));
}

static void run_blocks(ctr_state *ctr, const uint8_t *input, uint8_t *output, size_t blocks) {
    const uint32_t low_bits = (uint32_t)ctr->counting_bits;
    while (blocks > 0) {
        const size_t until_carry = (size_t)(~(uint32_t)ctr->counter & low_bits) + 1;
        const size_t count = blocks < until_carry ? blocks : until_carry;
        const block_number big_endian = swap_bytes(ctr->counter);
        ctr->aes.encrypt_counted(input, output, count, &ctr->aes.schedule, (const uint8_t *)&big_endian);
        ctr->counter = (ctr->counter & ~ctr->counting_bits) | ((ctr->counter + count) & ctr->counting_bits);
        input += count * AES_BLOCK_SIZE;
        output += count * AES_BLOCK_SIZE;
        blocks -= count;
    }
}

static void step(void *state, const uint8_t *input, uint8_t *output, size_t size) {
    const size_t rest = size % AES_BLOCK_SIZE;
    run_blocks(state, input, output, size / AES_BLOCK_SIZE);
    if (rest > 0) {
        uint8_t last[AES_BLOCK_SIZE] = {0};
        memcpy(last, input + size - rest, rest);
        run_blocks(state, last, last, 1);
        memcpy(output + size - rest, last, rest);
        nsgx_wipe(last, sizeof last);
    }
}

sgx_status_t sgx_aes_ctr_encrypt(const sgx_aes_ctr_128bit_key_t *key, const uint8_t *input, uint32_t size,
                                 uint8_t *counter, uint32_t counter_bits, uint8_t *output) {
    if (key == NULL || !is_filled_buffer(input, size) || counter == NULL || output == NULL ||
        counter_bits < 1 || counter_bits > 128)
        return SGX_ERROR_INVALID_PARAMETER;
    ctr_state ctr;
    ctr.counting_bits = ~(block_number)0 >> (128 - counter_bits);
    if ((size - 1) / AES_BLOCK_SIZE > ctr.counting_bits)
        return SGX_ERROR_INVALID_PARAMETER;

    block_number big_endian;
    memcpy(&big_endian, counter, sizeof big_endian);
    ctr.counter = swap_bytes(big_endian);
    nsgx_aes_init(&ctr.aes, *key);
    nsgx_cipher_run(step, &ctr, input, output, size);
    big_endian = swap_bytes(ctr.counter);
    memcpy(counter, &big_endian, sizeof big_endian);
    nsgx_wipe(&ctr, sizeof ctr);
    nsgx_wipe_stack();
    return SGX_SUCCESS;
}

sgx_status_t sgx_aes_ctr_decrypt(const sgx_aes_ctr_128bit_key_t *key, const uint8_t *input, uint32_t size,
                                 uint8_t *counter, uint32_t counter_bits, uint8_t *output) {
    return sgx_aes_ctr_encrypt(key, input, size, counter, counter_bits, output);
}
