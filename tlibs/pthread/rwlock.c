#include "tlibs/libc/sync/shared_lock.h"

#include <pthread.h>

_Static_assert(sizeof(struct shared_lock) <= sizeof(pthread_rwlock_t), "one is the other");

static int acquire(pthread_rwlock_t *lock, enum access access, const struct timespec *time) {
    return nsgx_shared_lock_acquire((struct shared_lock *)lock, access,
                                    (struct deadline){CLOCK_REALTIME, time});
}

int pthread_rwlock_init(pthread_rwlock_t *restrict lock, const pthread_rwlockattr_t *restrict attributes) {
    (void)attributes;
    *lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    return 0;
}

int pthread_rwlock_rdlock(pthread_rwlock_t *lock) {
    return acquire(lock, FOR_READING, NULL);
}

int pthread_rwlock_wrlock(pthread_rwlock_t *lock) {
    return acquire(lock, FOR_WRITING, NULL);
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t *restrict lock, const struct timespec *restrict time) {
    return acquire(lock, FOR_READING, time);
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t *restrict lock, const struct timespec *restrict time) {
    return acquire(lock, FOR_WRITING, time);
}

int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock) {
    return nsgx_shared_lock_try((struct shared_lock *)lock, FOR_READING);
}

int pthread_rwlock_trywrlock(pthread_rwlock_t *lock) {
    return nsgx_shared_lock_try((struct shared_lock *)lock, FOR_WRITING);
}

int pthread_rwlock_unlock(pthread_rwlock_t *handle) {
    struct shared_lock *lock = (struct shared_lock *)handle;
    return nsgx_shared_lock_release(lock, nsgx_shared_lock_access(lock));
}
