#include "secret.h"

#include <openssl/crypto.h>

bool nsgx_secrets_equal(const void *left, const void *right, size_t size) {
    return CRYPTO_memcmp(left, right, size) == 0;
}

__attribute__((noinline)) void nsgx_wipe_stack(void) {
    uint8_t below[3584];
    nsgx_wipe(below, sizeof below);
}

__attribute__((noinline)) void nsgx_wipe_deep_stack(void) {
    uint8_t below[10240];
    nsgx_wipe(below, sizeof below);
}
