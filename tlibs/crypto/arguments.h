/* Checks that many of sgx_tcrypto.h's functions share. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Intel's library holds sizes in an int, so callers count on "negative" ones being refused. */
static inline bool is_buffer(const void *data, size_t size) {
    return data != NULL && size <= INT_MAX;
}

static inline bool is_filled_buffer(const void *data, size_t size) {
    return size > 0 && is_buffer(data, size);
}

static inline bool is_buffer_or_empty(const void *data, size_t size) {
    return size == 0 || is_buffer(data, size);
}
