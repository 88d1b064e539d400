/* Ending the enclave, and telling a debug enclave's user why. */
#include "trts/internal.h"

#include <stdlib.h>

static uint64_t failed_allocation;

void nsgx_note_heap_exhausted(size_t size) {
    __atomic_store_n(&failed_allocation, size, __ATOMIC_RELAXED);
}

static size_t length_of(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

/* Calls nothing outside this file, since relocation may be what failed. */
void trts_crash(const char *text, const void *context) {
    __atomic_store_n(&trts_state, TRTS_ENDED, __ATOMIC_RELEASE);
    nsgx_abort_cause cause;
    cause.failed_allocation = __atomic_load_n(&failed_allocation, __ATOMIC_RELAXED);
    const size_t length = length_of(text, sizeof cause.text - 1);
    for (size_t index = 0; index < sizeof cause.text; index++)
        ((volatile char *)cause.text)[index] = index < length ? text[index] : '\0';
    trts_leaf(NSGX_LEAF_ABORT, (uint64_t)&cause, (uint64_t)context, 0);
    __builtin_trap();
}

void nsgx_abort(const char *cause) {
    trts_crash(cause && *cause ? cause : "abort", NULL);
}

__attribute__((weak)) void abort(void) {
    nsgx_abort("abort() was called");
}

__attribute__((weak, noreturn)) void __stack_chk_fail(void) {
    nsgx_abort("stack smashing detected: a buffer on the stack was overrun");
}

void nsgx_debug_log(const char *message) {
    trts_leaf(NSGX_LEAF_LOG, (uint64_t)message, length_of(message, NSGX_PAGE_SIZE), 0);
}
