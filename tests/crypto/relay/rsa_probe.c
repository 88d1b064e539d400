#include "rsa_probe.h"

#include <stdbool.h>
#include <string.h>

bool __real_nsgx_rsa_factor(const void *key, void *factors);
int __real_nsgx_tcrypto_RSA_sign(int type, const uint8_t *digest, unsigned size, uint8_t *signature,
                                 unsigned *signature_size, void *key);
int __real_nsgx_tcrypto_RSA_private_encrypt(int size, const uint8_t *input, uint8_t *output, void *key,
                                            int padding);

enum {
    NO_PADDING = 3 /* RSA_sign asks for padding, and the CRT path does not */
};

static _Atomic uint32_t factored, signed_with_d;
static _Atomic uint64_t crt_input;
static _Atomic bool spoiling;

bool __wrap_nsgx_rsa_factor(const void *key, void *factors) {
    factored++;
    return __real_nsgx_rsa_factor(key, factors);
}

int __wrap_nsgx_tcrypto_RSA_sign(int type, const uint8_t *digest, unsigned size, uint8_t *signature,
                                 unsigned *signature_size, void *key) {
    signed_with_d++;
    return __real_nsgx_tcrypto_RSA_sign(type, digest, size, signature, signature_size, key);
}

int __wrap_nsgx_tcrypto_RSA_private_encrypt(int size, const uint8_t *input, uint8_t *output, void *key,
                                            int padding) {
    const int made = __real_nsgx_tcrypto_RSA_private_encrypt(size, input, output, key, padding);
    if (padding == NO_PADDING) {
        uint64_t start = 0;
        memcpy(&start, input, sizeof start);
        crt_input = start;
        output[size - 1] ^= spoiling;
        spoiling = false;
    }
    return made;
}

uint32_t factorings(void) {
    return factored;
}

uint32_t signatures_with_d(void) {
    return signed_with_d;
}

uint64_t last_crt_input(void) {
    return crt_input;
}

void spoil_crt_result(void) {
    spoiling = true;
}
