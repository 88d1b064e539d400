/* Mutexes, condition variables and reader-writer locks for enclave threads. Waiting needs no OCALL.
 *
 * Each function returns 0 or an errno value: EINVAL for an object that is null or not wholly inside the
 * enclave, and the others named below. The structures' fields are private. */
#ifndef _SGX_THREAD_H_
#define _SGX_THREAD_H_

#include "sgx_defs.h"

#include <stddef.h>
#include <stdint.h>

/* Names a TCS. */
typedef uintptr_t sgx_thread_t;
#define SGX_THREAD_T_NULL ((sgx_thread_t)0)

typedef struct _sgx_thread_queue_t {
    sgx_thread_t m_first;
    sgx_thread_t m_last;
} sgx_thread_queue_t;

#define SGX_THREAD_MUTEX_NONRECURSIVE 0x01
#define SGX_THREAD_MUTEX_RECURSIVE 0x02

typedef struct _sgx_thread_mutex_t {
    size_t m_refcount;
    uint32_t m_control;
    volatile uint32_t m_lock;
    sgx_thread_t m_owner;
    sgx_thread_queue_t m_queue;
} sgx_thread_mutex_t;

typedef struct _sgx_thread_cond_t {
    volatile uint32_t m_lock;
    sgx_thread_queue_t m_queue;
} sgx_thread_cond_t;

typedef struct _sgx_thread_rwlock_t {
    uint32_t m_reader_count;
    uint32_t m_writers_waiting;
    volatile uint32_t m_lock;
    sgx_thread_t m_owner;
    sgx_thread_queue_t m_reader_queue;
    sgx_thread_queue_t m_writer_queue;
} sgx_thread_rwlock_t;

/* clang-format off */
#define SGX_THREAD_NONRECURSIVE_MUTEX_INITIALIZER {0, SGX_THREAD_MUTEX_NONRECURSIVE, 0, 0, {0, 0}}
#define SGX_THREAD_RECURSIVE_MUTEX_INITIALIZER {0, SGX_THREAD_MUTEX_RECURSIVE, 0, 0, {0, 0}}
#define SGX_THREAD_MUTEX_INITIALIZER SGX_THREAD_NONRECURSIVE_MUTEX_INITIALIZER
#define SGX_THREAD_COND_INITIALIZER {0, {0, 0}}
#define SGX_THREAD_LOCK_INITIALIZER {0, 0, 0, 0, {0, 0}, {0, 0}}
/* clang-format on */

/* There are no attributes; pass NULL. */
typedef struct _sgx_thread_mutex_attr_t {
    unsigned char m_dummy;
} sgx_thread_mutexattr_t;

typedef struct _sgx_thread_cond_attr_t {
    unsigned char m_dummy;
} sgx_thread_condattr_t;

typedef struct _sgx_thread_rwlock_attr_t {
    unsigned char m_dummy;
} sgx_thread_rwlockattr_t;

#ifdef __cplusplus
extern "C" {
#endif

sgx_thread_t SGXAPI sgx_thread_self(void);

/* Non-zero if both name the same thread. */
int sgx_thread_equal(sgx_thread_t a, sgx_thread_t b);

/* Makes a non-recursive mutex. A recursive one comes from its initialiser macro. */
int SGXAPI sgx_thread_mutex_init(sgx_thread_mutex_t *mutex, const sgx_thread_mutexattr_t *unused);
/* EBUSY while it is held. */
int SGXAPI sgx_thread_mutex_destroy(sgx_thread_mutex_t *mutex);
int SGXAPI sgx_thread_mutex_lock(sgx_thread_mutex_t *mutex);
/* EBUSY instead of waiting. */
int SGXAPI sgx_thread_mutex_trylock(sgx_thread_mutex_t *mutex);
/* EPERM unless the caller holds it. */
int SGXAPI sgx_thread_mutex_unlock(sgx_thread_mutex_t *mutex);

int SGXAPI sgx_thread_cond_init(sgx_thread_cond_t *cond, const sgx_thread_condattr_t *unused);
/* EBUSY while a thread waits for a signal. */
int SGXAPI sgx_thread_cond_destroy(sgx_thread_cond_t *cond);
/* Releases the mutex, waits for a signal and takes the mutex again. EPERM unless the caller holds it. */
int SGXAPI sgx_thread_cond_wait(sgx_thread_cond_t *cond, sgx_thread_mutex_t *mutex);
/* Wakes the thread that has waited longest, or all of them. */
int SGXAPI sgx_thread_cond_signal(sgx_thread_cond_t *cond);
int SGXAPI sgx_thread_cond_broadcast(sgx_thread_cond_t *cond);

int SGXAPI sgx_thread_rwlock_init(sgx_thread_rwlock_t *rwlock, const sgx_thread_rwlockattr_t *unused);
/* EBUSY while it is held. */
int SGXAPI sgx_thread_rwlock_destroy(sgx_thread_rwlock_t *rwlock);
/* Readers wait only while a writer holds the lock. EDEADLK if the caller is that writer. */
int SGXAPI sgx_thread_rwlock_rdlock(sgx_thread_rwlock_t *rwlock);
int SGXAPI sgx_thread_rwlock_wrlock(sgx_thread_rwlock_t *rwlock);
/* EBUSY instead of waiting. */
int SGXAPI sgx_thread_rwlock_tryrdlock(sgx_thread_rwlock_t *rwlock);
int SGXAPI sgx_thread_rwlock_trywrlock(sgx_thread_rwlock_t *rwlock);
/* Release a read lock, the write lock, or whichever is held. EPERM if it is not. */
int SGXAPI sgx_thread_rwlock_rdunlock(sgx_thread_rwlock_t *rwlock);
int SGXAPI sgx_thread_rwlock_wrunlock(sgx_thread_rwlock_t *rwlock);
int SGXAPI sgx_thread_rwlock_unlock(sgx_thread_rwlock_t *rwlock);

#ifdef __cplusplus
}
#endif

#endif
