#include "tlibs/libc/sync/lock.h"

#include <sgx_spinlock.h>

int nsgx_lock_wait(volatile uint32_t *lock, struct deadline deadline) {
    if (nsgx_spin_while(lock, LOCK_HELD) == 0 && lock_try(lock))
        return 0;
    while (__atomic_exchange_n(lock, LOCK_CONTENDED, __ATOMIC_ACQUIRE) != 0) {
        int error = nsgx_wait_until(lock, LOCK_CONTENDED, deadline);
        if (error)
            return error;
    }
    return 0;
}

/* musl's internal locks. */
void __lock(volatile uint32_t *lock) {
    lock_acquire(lock);
}

void __unlock(volatile uint32_t *lock) {
    lock_release(lock);
}

/* Programs share these locks with the app, which releases with a plain store and wakes nobody. */
uint32_t sgx_spin_lock(sgx_spinlock_t *lock) {
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE) != 0)
        while (nsgx_spin_while(lock, UINT32_MAX) != 0)
            nsgx_nap();
    return 0;
}

uint32_t sgx_spin_unlock(sgx_spinlock_t *lock) {
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
    return 0;
}
