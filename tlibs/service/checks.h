/* Where the operands of libsgx_tservice's functions may lie. */
#pragma once

#include <sgx_trts.h>

#include <stdbool.h>

static inline bool is_inside(const void *address, size_t size) {
    return address != NULL && sgx_is_within_enclave(address, size);
}

static inline bool is_on_one_side(const void *address, size_t size) {
    return address != NULL && (sgx_is_within_enclave(address, size) || sgx_is_outside_enclave(address, size));
}

static inline bool is_zero(const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint8_t seen = 0;
    for (size_t i = 0; i < size; i++)
        seen |= bytes[i];
    return seen == 0;
}
