/* Inside or outside. These need no relocation or initialisation. */
#include "trts/internal.h"

#include <string.h>

static uint64_t range_start(void) {
    return trts_global_data.elrange.image_address ? trts_global_data.elrange.start : trts_base();
}

int sgx_is_within_enclave(const void *address, size_t size) {
    const uint64_t offset = (uint64_t)address - range_start(), range_size = trts_global_data.elrange.size;
    return offset < range_size && size <= range_size - offset;
}

int sgx_is_outside_enclave(const void *address, size_t size) {
    const uint64_t first = (uint64_t)address, last = first + size - (size != 0), start = range_start();
    return first <= last && (last < start || first >= start + trts_global_data.elrange.size);
}

bool trts_copy_in(void *copy, const void *untrusted, size_t size) {
    if (!untrusted || !sgx_is_outside_enclave(untrusted, size))
        return false;
    __builtin_ia32_lfence();
    memcpy(copy, untrusted, size);
    /* The compiler must use the copy, not read the original again. */
    __asm__ volatile("" : : "r"(copy) : "memory");
    return true;
}

void *get_enclave_base(void) {
    return (void *)trts_base();
}
