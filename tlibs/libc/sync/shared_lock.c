#include "tlibs/libc/sync/shared_lock.h"

#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/thread_block.h"

#include <limits.h>

/* The state counts the readers, below these flags. */
#define WRITER 0x40000000U
#define SLEEPERS 0x80000000U

static uint32_t obstacles(enum access access) {
    return access == FOR_WRITING ? ~SLEEPERS : WRITER;
}

enum access nsgx_shared_lock_access(const struct shared_lock *lock) {
    return lock->writer == this_thread() ? FOR_WRITING : FOR_READING;
}

int nsgx_shared_lock_try(struct shared_lock *lock, enum access access) {
    uint32_t state;
    do {
        state = lock->state;
        if (state & obstacles(access))
            return EBUSY;
    } while (!swap_if_equal(&lock->state, state, state + (access == FOR_WRITING ? WRITER : 1)));
    if (access == FOR_WRITING)
        lock->writer = this_thread();
    return 0;
}

int nsgx_shared_lock_acquire(struct shared_lock *lock, enum access access, struct deadline deadline) {
    while (nsgx_shared_lock_try(lock, access) != 0) {
        if (lock->writer == this_thread())
            return EDEADLK;
        uint32_t state = nsgx_spin_while(&lock->state, obstacles(access));
        if (!(state & obstacles(access)) || !swap_if_equal(&lock->state, state, state | SLEEPERS))
            continue;
        int error = nsgx_wait_until(&lock->state, state | SLEEPERS, deadline);
        if (error)
            return error;
    }
    return 0;
}

int nsgx_shared_lock_release(struct shared_lock *lock, enum access access) {
    if (access != nsgx_shared_lock_access(lock))
        return EPERM;
    if (access == FOR_WRITING)
        lock->writer = NULL;
    uint32_t state, next;
    do {
        state = lock->state;
        uint32_t readers = state & (WRITER - 1);
        if (access == FOR_READING && readers == 0)
            return EPERM;
        next = readers > 1 ? state - 1 : 0;
    } while (!swap_if_equal(&lock->state, state, next));
    if (next == 0 && (state & SLEEPERS))
        nsgx_futex_wake(&lock->state, INT_MAX);
    return 0;
}
