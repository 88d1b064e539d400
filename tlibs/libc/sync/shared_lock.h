/* A reader-writer lock, zero when free. Readers go first, so a thread may take it for reading twice. */
#pragma once

#include "tlibs/libc/sync/wait.h"

#include <stdbool.h>

struct __attribute__((may_alias)) shared_lock {
    volatile uint32_t state;
    const void *volatile writer;
};

enum access {
    FOR_READING,
    FOR_WRITING
};

/* Each returns 0 or an errno value: EBUSY, EDEADLK, EPERM, or an error of nsgx_wait_until. */
int nsgx_shared_lock_try(struct shared_lock *lock, enum access access);
int nsgx_shared_lock_acquire(struct shared_lock *lock, enum access access, struct deadline deadline);
int nsgx_shared_lock_release(struct shared_lock *lock, enum access access);

/* How the caller holds the lock, if it does. */
enum access nsgx_shared_lock_access(const struct shared_lock *lock);
