#include "observer.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void *__real_malloc(size_t size);
void __real_free(void *block);

static _Thread_local bool observing;
static _Thread_local uint32_t allocations_until_failure;
static _Atomic uint32_t requested_failure;
static _Atomic int32_t blocks;
static _Atomic size_t heap_used, heap_peak, heap_limit = SIZE_MAX;

static bool watching;
static uint8_t watched[16];
static uint32_t seen;

enum {
    STACK_DEPTH = 48 * 1024,
    HEADER_SIZE = 16
};

static void search(const uint8_t *memory, size_t size) {
    for (size_t i = 0; i + sizeof watched <= size; i++)
        seen += memory[i] == watched[0] && memcmp(memory + i, watched, sizeof watched) == 0;
}

void *__wrap_malloc(size_t size) {
    if (!observing)
        return __real_malloc(size);
    if (allocations_until_failure > 0 && --allocations_until_failure == 0)
        return NULL;
    if (heap_used + size > heap_limit)
        return NULL;
    size_t *header = __real_malloc(HEADER_SIZE + size);
    if (header == NULL)
        return NULL;
    blocks++;
    heap_used += size;
    if (heap_used > heap_peak)
        heap_peak = heap_used;
    *header = size;
    return memset((uint8_t *)header + HEADER_SIZE, 0,
                  size); /* an earlier owner's bytes are not this call's */
}

void __wrap_free(void *block) {
    if (observing && block != NULL) {
        size_t *header = (size_t *)((uint8_t *)block - HEADER_SIZE);
        if (watching)
            search(block, *header);
        blocks--;
        heap_used -= *header;
        block = header;
    }
    __real_free(block);
}

/* Looks at, then clears, the stack that earlier calls used. */
__attribute__((noinline)) static void sweep_stack(bool count) {
    uint8_t below[STACK_DEPTH];
    __asm__ volatile("" : "=m"(below));
    if (count)
        search(below, sizeof below);
    memset(below, 0, sizeof below);
    __asm__ volatile("" : : "m"(below));
}

void begin_observing(void) {
    if (watching)
        sweep_stack(false);
    allocations_until_failure = requested_failure;
    requested_failure = 0;
    observing = true;
}

void end_observing(void) {
    observing = false;
    if (watching)
        sweep_stack(true);
}

void watch_for(const uint8_t secret[16]) {
    memcpy(watched, secret, sizeof watched);
    watching = true;
    seen = 0;
    sweep_stack(false);
}

uint32_t sightings(void) {
    return seen;
}

void search_statics(void) {
    extern const uint8_t __bss_start[] __attribute__((visibility("hidden")));
    extern const uint8_t _end[] __attribute__((visibility("hidden")));
    search(__bss_start, (uintptr_t)_end - (uintptr_t)__bss_start);
    seen--; /* `watched` itself */
}

void leave_in_statics(void) {
    static uint8_t copy[sizeof watched];
    memcpy(copy, watched, sizeof watched);
    __asm__ volatile("" : : "r"(copy) : "memory");
}

void leave_on_stack(void) {
    uint8_t copy[256];
    memcpy(copy, watched, sizeof watched);
    __asm__ volatile("" : : "r"(copy) : "memory");
}

void leave_on_heap(void) {
    __wrap_free(memcpy(__wrap_malloc(sizeof watched), watched, sizeof watched));
}

void fail_allocation(uint32_t number) {
    requested_failure = number;
}

int32_t live_blocks(void) {
    return blocks;
}

size_t peak_heap(void) {
    return heap_peak;
}

void limit_heap(size_t size) {
    heap_limit = size;
}
