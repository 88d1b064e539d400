/* A futex lock: 0 free, 1 held, 2 held with waiters. */
#include "cell/cell.h"

void cell_lock(uint32_t *lock) {
    uint32_t expected = 0;
    if (__atomic_compare_exchange_n(lock, &expected, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(lock, 2, __ATOMIC_ACQUIRE) != 0)
        NSGX_SYSTEM(__NR_futex, lock, FUTEX_WAIT_PRIVATE, 2);
}

void cell_unlock(uint32_t *lock) {
    if (__atomic_exchange_n(lock, 0, __ATOMIC_RELEASE) == 2)
        NSGX_SYSTEM(__NR_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}
