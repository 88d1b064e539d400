/* Sleeping inside the enclave, and the runtime's own lock: 0 free, 1 held, 2 held with waiters. */
#include "trts/internal.h"

bool nsgx_futex_wait(const volatile uint32_t *word, uint32_t expected, uint64_t timeout_ns) {
    return trts_leaf(NSGX_LEAF_WAIT, (uint64_t)word, expected, timeout_ns) != NSGX_LEAF_TIMED_OUT;
}

void nsgx_futex_wake(const volatile uint32_t *word, uint32_t count) {
    trts_leaf(NSGX_LEAF_WAKE, (uint64_t)word, count, 0);
}

void trts_lock(uint32_t *lock) {
    uint32_t unheld = 0;
    if (!__atomic_compare_exchange_n(lock, &unheld, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        while (__atomic_exchange_n(lock, 2, __ATOMIC_ACQUIRE) != 0)
            nsgx_futex_wait(lock, 2, 0);
}

void trts_unlock(uint32_t *lock) {
    if (__atomic_exchange_n(lock, 0, __ATOMIC_RELEASE) == 2)
        nsgx_futex_wake(lock, 1);
}
