/* A sleeping lock in one word, zero when free. Every mutex in the library is built on it. */
#pragma once

#include "tlibs/libc/sync/wait.h"
#include "trts/runtime.h"

#include <errno.h>

/* musl's mtx_lock and mtx_trylock store and test EBUSY themselves. */
enum {
    LOCK_HELD = EBUSY,
    LOCK_CONTENDED = EBUSY | 1
};

static inline bool swap_if_equal(volatile uint32_t *word, uint32_t expected, uint32_t desired) {
    return __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

/* Returns 0 with the lock held, or an error of nsgx_wait_until. */
int nsgx_lock_wait(volatile uint32_t *lock, struct deadline deadline);

static inline bool lock_try(volatile uint32_t *lock) {
    return swap_if_equal(lock, 0, LOCK_HELD);
}

static inline void lock_acquire(volatile uint32_t *lock) {
    if (!lock_try(lock))
        nsgx_lock_wait(lock, NO_DEADLINE);
}

static inline void lock_release(volatile uint32_t *lock) {
    if (__atomic_exchange_n(lock, 0, __ATOMIC_RELEASE) == LOCK_CONTENDED)
        nsgx_futex_wake(lock, 1);
}
