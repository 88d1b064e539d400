/* The loops that are timed, the same in the app and in the enclave. */
#pragma once

#include <sgx_defs.h>
#include <stddef.h>
#include <stdint.h>

NSGX_BEGIN_C

uint64_t sum_words(const uint64_t *words, size_t count);

/* Stores first, 2 * first, 3 * first and so on, starting at the term with that index. */
void fill_words(uint64_t *words, size_t count, uint64_t first, size_t index);

NSGX_END_C
