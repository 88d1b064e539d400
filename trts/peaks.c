/* How much heap and stack the enclave has needed, for NSGX_STATS. */
#include "trts/internal.h"

#include <string.h>

#define STACK_FILLING 0xccccccccccccccccUL

/* The allocator's, if the enclave links ours. */
extern size_t g_peak_heap_used __attribute__((weak));

static trts_thread *newest;
static bool has_told;

void trts_list_thread(trts_thread *self) {
    self->older = __atomic_load_n(&newest, __ATOMIC_RELAXED);
    while (
        !__atomic_compare_exchange_n(&newest, &self->older, self, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

trts_thread *trts_newest_thread(void) {
    return __atomic_load_n(&newest, __ATOMIC_ACQUIRE);
}

static uint64_t whole_pages(uint64_t size) {
    return (size + NSGX_PAGE_SIZE - 1) & ~(NSGX_PAGE_SIZE - 1);
}

/* A stack starts out filled, or as zero if it was added later. */
static uint64_t stack_depth(const trts_thread *thread) {
    const uint64_t tcs = (uint64_t)thread - trts_global_data.thread_template.self;
    const uint64_t *word = (const uint64_t *)(tcs + trts_global_data.thread_template.stack_limit);
    const uint64_t *base = (const uint64_t *)(tcs + trts_global_data.thread_template.stack_base);
    while (word < base && (*word == STACK_FILLING || *word == 0))
        word++;
    return (uint64_t)base - (uint64_t)word;
}

/* Only once, or the app could follow the enclave from call to call. */
sgx_status_t trts_tell_peaks(void *untrusted_peaks) {
    nsgx_peaks peaks = {&g_peak_heap_used ? whole_pages(g_peak_heap_used) : 0, 0};
    if (!untrusted_peaks || !sgx_is_outside_enclave(untrusted_peaks, sizeof peaks))
        return SGX_ERROR_INVALID_PARAMETER;
    if (__atomic_exchange_n(&has_told, true, __ATOMIC_RELAXED))
        return SGX_ERROR_INVALID_STATE;
    for (const trts_thread *thread = trts_newest_thread(); thread; thread = thread->older) {
        const uint64_t depth = whole_pages(stack_depth(thread));
        peaks.stack = depth > peaks.stack ? depth : peaks.stack;
    }
    __builtin_ia32_lfence();
    memcpy(untrusted_peaks, &peaks, sizeof peaks);
    return SGX_SUCCESS;
}
