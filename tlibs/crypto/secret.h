/* Wiping and comparing secrets, in ways that the compiler cannot shorten. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline void nsgx_wipe(void *secret, size_t size) {
    memset(secret, 0, size);
    __asm__ volatile("" : : "r"(secret) : "memory");
}

static inline void nsgx_wipe_and_free(void *secret, size_t size) {
    nsgx_wipe(secret, size);
    free(secret);
}

/* Takes the same time wherever the two differ. */
bool nsgx_secrets_equal(const void *left, const void *right, size_t size);

/* Clear the stack below the caller, where the functions that it called may have left key material: as deep
 * as ciphers, hashes and curves go, or as deep as RSA does. Some enclaves have only 8 KiB of stack. */
void nsgx_wipe_stack(void);
void nsgx_wipe_deep_stack(void);
