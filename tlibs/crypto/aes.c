#include "aes.h"

#include "secret.h"
#include "trts/runtime.h"

#include <sgx_trts.h>

/* In libcrypto.a under these names since OpenSSL 1.0.1, though in none of its headers. */
int aesni_set_encrypt_key(const unsigned char *key, int bits, AES_KEY *schedule);
void aesni_encrypt(const unsigned char input[16], unsigned char output[16], const void *schedule);
void aesni_ctr32_encrypt_blocks(const unsigned char *input, unsigned char *output, size_t blocks,
                                const void *schedule, const unsigned char counter[16]);

static void portable_counted(const unsigned char *input, unsigned char *output, size_t blocks,
                             const void *schedule, const unsigned char counter[16]) {
    uint32_t low;
    memcpy(&low, counter + 12, sizeof low);
    memmove(output, input, blocks * AES_BLOCK_SIZE);
    br_aes_ct64_ctr_run(schedule, counter, __builtin_bswap32(low), output, blocks * AES_BLOCK_SIZE);
}

/* A block's encryption is the key stream at that counter. */
static void portable_block(const unsigned char input[16], unsigned char output[16], const void *schedule) {
    uint8_t stream[AES_BLOCK_SIZE] = {0};
    portable_counted(stream, stream, 1, schedule, input);
    memcpy(output, stream, sizeof stream);
}

static bool has_aes_instructions(void) {
    enum {
        AES_BIT = 1 << 25
    };
    static uint32_t features; /* leaf 1's ECX, with the lowest bit set once it has been read */
    uint32_t known = __atomic_load_n(&features, __ATOMIC_RELAXED);
    if (known == 0) {
        uint32_t registers[4];
        nsgx_cpuid(1, 0, registers);
        known = registers[2] | 1;
        __atomic_store_n(&features, known, __ATOMIC_RELAXED);
    }
    return (known & AES_BIT) != 0;
}

void nsgx_aes_init(nsgx_aes *aes, const uint8_t key[16]) {
    if (has_aes_instructions()) {
        aesni_set_encrypt_key(key, 128, &aes->schedule.native);
        aes->encrypt_block = aesni_encrypt;
        aes->encrypt_counted = aesni_ctr32_encrypt_blocks;
    } else {
        br_aes_ct64_ctr_init(&aes->schedule.portable, key, 16);
        aes->encrypt_block = portable_block;
        aes->encrypt_counted = portable_counted;
    }
}

__attribute__((noinline)) static void run_in_pieces(nsgx_cipher_step *step, void *state, const uint8_t *input,
                                                    uint8_t *output, size_t size) {
    uint8_t piece[128 * AES_BLOCK_SIZE];
    for (size_t done = 0; done < size; done += sizeof piece) {
        const size_t count = size - done < sizeof piece ? size - done : sizeof piece;
        memcpy(piece, input + done, count);
        step(state, piece, piece, count);
        memcpy(output + done, piece, count);
    }
    nsgx_wipe(piece, sizeof piece);
    nsgx_wipe_stack();
}

void nsgx_cipher_run(nsgx_cipher_step *step, void *state, const uint8_t *input, uint8_t *output,
                     size_t size) {
    if (size == 0)
        return;
    const uintptr_t distance = (uintptr_t)output - (uintptr_t)input;
    if (distance != 0 && (distance < size || -distance < size))
        input = memmove(output, input, size);

    if (sgx_is_within_enclave(input, size) && sgx_is_within_enclave(output, size))
        step(state, input, output, size);
    else
        run_in_pieces(step, state, input, output, size);
}
