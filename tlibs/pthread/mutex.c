/* POSIX mutexes and condition variables. musl's would trap whenever a thread has to be woken. */
#include "tlibs/libc/sync/condition.h"
#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/thread_block.h"

#include <pthread.h>

#define TYPE_BITS 3

/* The first two fields are where musl's pthread_mutex_init and C11 functions expect them. */
struct __attribute__((may_alias)) mutex {
    int type;
    volatile uint32_t lock;
    const void *volatile owner; /* meaningful only for the recursive and error-checking types */
    int glibc_type;             /* where glibc's static initialisers put the type */
    uint32_t extra_depth;
};
_Static_assert(sizeof(struct mutex) <= sizeof(pthread_mutex_t), "one is the other");

static int type_of(const struct mutex *mutex) {
    int type = (mutex->type | mutex->glibc_type) & TYPE_BITS;
    return type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK ? type : PTHREAD_MUTEX_NORMAL;
}

static bool may_unlock(const struct mutex *mutex) {
    return type_of(mutex) == PTHREAD_MUTEX_NORMAL || mutex->owner == this_thread();
}

static void release(void *held) {
    struct mutex *mutex = held;
    mutex->owner = NULL;
    mutex->extra_depth = 0;
    lock_release(&mutex->lock);
}

int pthread_mutex_trylock(pthread_mutex_t *handle) {
    struct mutex *mutex = (struct mutex *)handle;
    if (type_of(mutex) == PTHREAD_MUTEX_RECURSIVE && mutex->owner == this_thread()) {
        if (mutex->extra_depth == UINT32_MAX)
            return EAGAIN;
        mutex->extra_depth++;
        return 0;
    }
    if (!lock_try(&mutex->lock))
        return EBUSY;
    mutex->owner = this_thread();
    return 0;
}

static int lock_by(pthread_mutex_t *handle, struct deadline deadline) {
    struct mutex *mutex = (struct mutex *)handle;
    int error = pthread_mutex_trylock(handle);
    if (error != EBUSY)
        return error;
    if (type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK && mutex->owner == this_thread())
        return EDEADLK;
    error = nsgx_lock_wait(&mutex->lock, deadline);
    if (!error)
        mutex->owner = this_thread();
    return error;
}

int pthread_mutex_lock(pthread_mutex_t *handle) {
    return lock_by(handle, NO_DEADLINE);
}

int pthread_mutex_timedlock(pthread_mutex_t *restrict handle, const struct timespec *restrict time) {
    return lock_by(handle, (struct deadline){CLOCK_REALTIME, time});
}

int pthread_mutex_unlock(pthread_mutex_t *handle) {
    struct mutex *mutex = (struct mutex *)handle;
    if (!may_unlock(mutex))
        return EPERM;
    if (mutex->extra_depth > 0)
        mutex->extra_depth--;
    else
        release(mutex);
    return 0;
}

int pthread_mutex_destroy(pthread_mutex_t *handle) {
    return ((struct mutex *)handle)->lock ? EBUSY : 0;
}

ALIAS(__pthread_mutex_lock, pthread_mutex_lock);
ALIAS(__pthread_mutex_trylock, pthread_mutex_trylock);
ALIAS(__pthread_mutex_timedlock, pthread_mutex_timedlock);
ALIAS(__pthread_mutex_unlock, pthread_mutex_unlock);

struct __attribute__((may_alias)) timed_condition {
    struct condition queue;
    clockid_t clock;
};
_Static_assert(sizeof(struct timed_condition) <= sizeof(pthread_cond_t), "one is the other");

int pthread_cond_init(pthread_cond_t *restrict handle, const pthread_condattr_t *restrict attributes) {
    struct timed_condition *condition = (struct timed_condition *)handle;
    *condition = (struct timed_condition){.clock = CLOCK_REALTIME};
    return attributes ? pthread_condattr_getclock(attributes, &condition->clock) : 0;
}

int pthread_cond_destroy(pthread_cond_t *handle) {
    return nsgx_condition_retire((struct condition *)handle) ? 0 : EBUSY;
}

int pthread_cond_clockwait(pthread_cond_t *restrict handle, pthread_mutex_t *restrict mutex_handle,
                           clockid_t clock, const struct timespec *restrict time) {
    struct mutex *mutex = (struct mutex *)mutex_handle;
    if (!may_unlock(mutex))
        return EPERM;
    uint32_t extra_depth = mutex->extra_depth;
    int error =
        nsgx_condition_wait((struct condition *)handle, release, mutex, (struct deadline){clock, time});
    pthread_mutex_lock(mutex_handle);
    mutex->extra_depth = extra_depth;
    return error;
}

int pthread_cond_timedwait(pthread_cond_t *restrict handle, pthread_mutex_t *restrict mutex,
                           const struct timespec *restrict time) {
    return pthread_cond_clockwait(handle, mutex, ((struct timed_condition *)handle)->clock, time);
}
ALIAS(__pthread_cond_timedwait, pthread_cond_timedwait);

int pthread_cond_wait(pthread_cond_t *restrict handle, pthread_mutex_t *restrict mutex) {
    return pthread_cond_timedwait(handle, mutex, NULL);
}

/* musl's C11 functions call this, with -1 for all. */
int __private_cond_signal(pthread_cond_t *handle, int count) {
    nsgx_condition_wake((struct condition *)handle, (uint32_t)count);
    return 0;
}

int pthread_cond_signal(pthread_cond_t *handle) {
    return __private_cond_signal(handle, 1);
}

int pthread_cond_broadcast(pthread_cond_t *handle) {
    return __private_cond_signal(handle, -1);
}
