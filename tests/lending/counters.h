/* Two counters for app and enclave to raise at once: one atomically, one under a spin lock. */
#pragma once

#include <stdint.h>

typedef struct counters {
    uint64_t atomic;
    uint64_t guarded;
    uint32_t lock;
    uint32_t arrived;
} counters;

/* Waits for the other side, so that the two overlap. */
static inline void counters_raise(counters *both, uint64_t times) {
    __atomic_fetch_add(&both->arrived, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&both->arrived, __ATOMIC_SEQ_CST) < 2)
        __builtin_ia32_pause();
    for (uint64_t done = 0; done < times; done++) {
        __atomic_fetch_add(&both->atomic, 1, __ATOMIC_RELAXED);
        while (__atomic_exchange_n(&both->lock, 1, __ATOMIC_ACQUIRE) != 0)
            __builtin_ia32_pause();
        both->guarded++;
        __atomic_store_n(&both->lock, 0, __ATOMIC_RELEASE);
    }
}
