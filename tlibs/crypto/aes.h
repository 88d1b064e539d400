/* AES-128 in the shape that OpenSSL's modes take: OpenSSL's AES-NI code, or BearSSL's constant-time code
 * on a processor without those instructions. */
#pragma once

#include <bearssl_block.h>
#include <openssl/aes.h>
#include <openssl/modes.h>

typedef struct {
    union {
        AES_KEY native;
        br_aes_ct64_ctr_keys portable;
    } schedule;
    block128_f encrypt_block; /* both take the schedule as their key */
    ctr128_f encrypt_counted; /* counts in the low 32 bits only, and leaves the counter as it was */
} nsgx_aes;

void nsgx_aes_init(nsgx_aes *aes, const uint8_t key[16]);

/* Processes the next `size` bytes of a message; `output` may be `input`. */
typedef void nsgx_cipher_step(void *state, const uint8_t *input, uint8_t *output, size_t size);

/* Runs a message through `step`, which sees only enclave memory and no partial overlap. A step reads and
 * writes its buffers more than once, so in the app's memory it could show plaintext, or authenticate other
 * bytes than it encrypts. Every piece but the last is a whole number of blocks. */
void nsgx_cipher_run(nsgx_cipher_step *step, void *state, const uint8_t *input, uint8_t *output, size_t size);
