#include "tlibs/libc/sync/condition.h"
#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/sync/shared_lock.h"

#include <sgx_thread.h>
#include <sgx_trts.h>

/* The app could change an object in its own memory at any time. */
#define IS_PRIVATE(object) ((object) && sgx_is_within_enclave(object, sizeof *(object)))

sgx_thread_t sgx_thread_self(void) {
    return (sgx_thread_t)get_thread_data();
}

int sgx_thread_equal(sgx_thread_t a, sgx_thread_t b) {
    return a == b;
}

/* ---- Mutexes ---- */

static bool is_mutex(const sgx_thread_mutex_t *mutex) {
    return IS_PRIVATE(mutex) && (mutex->m_control == SGX_THREAD_MUTEX_NONRECURSIVE ||
                                 mutex->m_control == SGX_THREAD_MUTEX_RECURSIVE);
}

static bool is_mine(const sgx_thread_mutex_t *mutex) {
    return __atomic_load_n(&mutex->m_owner, __ATOMIC_RELAXED) == sgx_thread_self();
}

static void set_owner(sgx_thread_mutex_t *mutex, sgx_thread_t owner, size_t depth) {
    mutex->m_refcount = depth;
    __atomic_store_n(&mutex->m_owner, owner, __ATOMIC_RELAXED);
}

static void acquire(sgx_thread_mutex_t *mutex, size_t depth) {
    lock_acquire(&mutex->m_lock);
    set_owner(mutex, sgx_thread_self(), depth);
}

static void release(void *held) {
    sgx_thread_mutex_t *mutex = held;
    set_owner(mutex, SGX_THREAD_T_NULL, 0);
    lock_release(&mutex->m_lock);
}

int sgx_thread_mutex_init(sgx_thread_mutex_t *mutex, const sgx_thread_mutexattr_t *unused) {
    (void)unused;
    if (!IS_PRIVATE(mutex))
        return EINVAL;
    *mutex = (sgx_thread_mutex_t)SGX_THREAD_MUTEX_INITIALIZER;
    return 0;
}

int sgx_thread_mutex_destroy(sgx_thread_mutex_t *mutex) {
    if (!IS_PRIVATE(mutex))
        return EINVAL;
    if (mutex->m_lock)
        return EBUSY;
    mutex->m_control = 0;
    return 0;
}

int sgx_thread_mutex_trylock(sgx_thread_mutex_t *mutex) {
    if (!is_mutex(mutex))
        return EINVAL;
    if (lock_try(&mutex->m_lock))
        set_owner(mutex, sgx_thread_self(), 1);
    else if (mutex->m_control == SGX_THREAD_MUTEX_RECURSIVE && is_mine(mutex))
        mutex->m_refcount++;
    else
        return EBUSY;
    return 0;
}

int sgx_thread_mutex_lock(sgx_thread_mutex_t *mutex) {
    int error = sgx_thread_mutex_trylock(mutex);
    if (error != EBUSY)
        return error;
    acquire(mutex, 1);
    return 0;
}

int sgx_thread_mutex_unlock(sgx_thread_mutex_t *mutex) {
    if (!is_mutex(mutex))
        return EINVAL;
    if (!is_mine(mutex))
        return EPERM;
    if (--mutex->m_refcount == 0)
        release(mutex);
    return 0;
}

/* ---- Condition variables ---- */

_Static_assert(sizeof(struct condition) == sizeof(sgx_thread_cond_t), "one is the other");

int sgx_thread_cond_init(sgx_thread_cond_t *cond, const sgx_thread_condattr_t *unused) {
    (void)unused;
    if (!IS_PRIVATE(cond))
        return EINVAL;
    *cond = (sgx_thread_cond_t)SGX_THREAD_COND_INITIALIZER;
    return 0;
}

int sgx_thread_cond_destroy(sgx_thread_cond_t *cond) {
    if (!IS_PRIVATE(cond))
        return EINVAL;
    return nsgx_condition_retire((struct condition *)cond) ? 0 : EBUSY;
}

int sgx_thread_cond_wait(sgx_thread_cond_t *cond, sgx_thread_mutex_t *mutex) {
    if (!IS_PRIVATE(cond) || !is_mutex(mutex))
        return EINVAL;
    if (!is_mine(mutex))
        return EPERM;
    size_t depth = mutex->m_refcount;
    int error = nsgx_condition_wait((struct condition *)cond, release, mutex, NO_DEADLINE);
    acquire(mutex, depth);
    return error;
}

static int wake(sgx_thread_cond_t *cond, uint32_t count) {
    if (!IS_PRIVATE(cond))
        return EINVAL;
    nsgx_condition_wake((struct condition *)cond, count);
    return 0;
}

int sgx_thread_cond_signal(sgx_thread_cond_t *cond) {
    return wake(cond, 1);
}

int sgx_thread_cond_broadcast(sgx_thread_cond_t *cond) {
    return wake(cond, UINT32_MAX);
}

/* ---- Reader-writer locks ---- */

static struct shared_lock *shared(sgx_thread_rwlock_t *rwlock) {
    return (struct shared_lock *)&rwlock->m_lock;
}

int sgx_thread_rwlock_init(sgx_thread_rwlock_t *rwlock, const sgx_thread_rwlockattr_t *unused) {
    (void)unused;
    if (!IS_PRIVATE(rwlock))
        return EINVAL;
    *rwlock = (sgx_thread_rwlock_t)SGX_THREAD_LOCK_INITIALIZER;
    return 0;
}

int sgx_thread_rwlock_destroy(sgx_thread_rwlock_t *rwlock) {
    if (!IS_PRIVATE(rwlock))
        return EINVAL;
    return rwlock->m_lock ? EBUSY : 0;
}

int sgx_thread_rwlock_rdlock(sgx_thread_rwlock_t *rwlock) {
    return IS_PRIVATE(rwlock) ? nsgx_shared_lock_acquire(shared(rwlock), FOR_READING, NO_DEADLINE) : EINVAL;
}

int sgx_thread_rwlock_wrlock(sgx_thread_rwlock_t *rwlock) {
    return IS_PRIVATE(rwlock) ? nsgx_shared_lock_acquire(shared(rwlock), FOR_WRITING, NO_DEADLINE) : EINVAL;
}

int sgx_thread_rwlock_tryrdlock(sgx_thread_rwlock_t *rwlock) {
    return IS_PRIVATE(rwlock) ? nsgx_shared_lock_try(shared(rwlock), FOR_READING) : EINVAL;
}

int sgx_thread_rwlock_trywrlock(sgx_thread_rwlock_t *rwlock) {
    return IS_PRIVATE(rwlock) ? nsgx_shared_lock_try(shared(rwlock), FOR_WRITING) : EINVAL;
}

int sgx_thread_rwlock_rdunlock(sgx_thread_rwlock_t *rwlock) {
    return IS_PRIVATE(rwlock) ? nsgx_shared_lock_release(shared(rwlock), FOR_READING) : EINVAL;
}

int sgx_thread_rwlock_wrunlock(sgx_thread_rwlock_t *rwlock) {
    return IS_PRIVATE(rwlock) ? nsgx_shared_lock_release(shared(rwlock), FOR_WRITING) : EINVAL;
}

int sgx_thread_rwlock_unlock(sgx_thread_rwlock_t *rwlock) {
    if (!IS_PRIVATE(rwlock))
        return EINVAL;
    return nsgx_shared_lock_release(shared(rwlock), nsgx_shared_lock_access(shared(rwlock)));
}
