#include "helpers.h"

#include <errno.h>
#include <limits.h>
#include <semaphore.h>
#include <sgx_spinlock.h>
#include <sgx_thread.h>
#include <threads.h>
#include <unistd.h>

#define ROUNDS 20000

static volatile long counters[6];
static sgx_thread_mutex_t sgx_mutex = SGX_THREAD_MUTEX_INITIALIZER;
static sgx_thread_rwlock_t sgx_rwlock = SGX_THREAD_LOCK_INITIALIZER;
static sgx_spinlock_t spinlock = SGX_SPINLOCK_INITIALIZER;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t c11_mutex;

/* Now and then it sleeps in the middle, which sends the other threads to sleep too. */
static void increment(int counter) {
    long value = counters[counter];
    if (value % 4096 == 0)
        usleep(200);
    counters[counter] = value + 1;
}

#define INCREMENT_UNDER(counter, take, give, object)                                                         \
    for (int i = 0; i < ROUNDS; i++) {                                                                       \
        EXPECT(take(object) == 0);                                                                           \
        increment(counter);                                                                                  \
        EXPECT(give(object) == 0);                                                                           \
    }

static void *count_under_each_lock(void *unused) {
    INCREMENT_UNDER(0, sgx_thread_mutex_lock, sgx_thread_mutex_unlock, &sgx_mutex)
    INCREMENT_UNDER(1, sgx_thread_rwlock_wrlock, sgx_thread_rwlock_wrunlock, &sgx_rwlock)
    INCREMENT_UNDER(2, sgx_spin_lock, sgx_spin_unlock, &spinlock)
    INCREMENT_UNDER(3, pthread_mutex_lock, pthread_mutex_unlock, &mutex)
    INCREMENT_UNDER(4, mtx_lock, mtx_unlock, &c11_mutex)
    for (int i = 0; i < ROUNDS; i++) {
        EXPECT(pthread_rwlock_wrlock(&rwlock) == 0);
        increment(5);
        EXPECT(pthread_rwlock_unlock(&rwlock) == 0 && pthread_rwlock_rdlock(&rwlock) == 0);
        long seen = counters[5];
        EXPECT(pthread_rwlock_trywrlock(&rwlock) == EBUSY && counters[5] == seen);
        EXPECT(pthread_rwlock_unlock(&rwlock) == 0);
    }
    return unused;
}

CASE(every_lock_excludes) {
    EXPECT(mtx_init(&c11_mutex, mtx_plain) == thrd_success);
    run_in_threads(count_under_each_lock);
    for (int i = 0; i < 6; i++)
        EXPECT(counters[i] == THREAD_COUNT * ROUNDS);
}

static void *touch_what_another_holds(void *unused) {
    EXPECT(sgx_thread_mutex_trylock(&sgx_mutex) == EBUSY && sgx_thread_mutex_unlock(&sgx_mutex) == EPERM);
    EXPECT(sgx_thread_rwlock_tryrdlock(&sgx_rwlock) == EBUSY &&
           sgx_thread_rwlock_unlock(&sgx_rwlock) == EPERM);
    return unused;
}

CASE(sgx_locks_report_misuse) {
    sgx_thread_cond_t condition = SGX_THREAD_COND_INITIALIZER;
    EXPECT(sgx_thread_mutex_lock(NULL) == EINVAL && sgx_thread_cond_signal((void *)4096) == EINVAL);
    EXPECT(sgx_thread_cond_wait(&condition, &sgx_mutex) == EPERM);
    EXPECT(sgx_thread_rwlock_rdunlock(&sgx_rwlock) == EPERM);
    EXPECT(sgx_thread_mutex_lock(&sgx_mutex) == 0 && sgx_thread_rwlock_wrlock(&sgx_rwlock) == 0);
    run_in_threads(touch_what_another_holds);
    EXPECT(sgx_thread_mutex_trylock(&sgx_mutex) == EBUSY && sgx_thread_mutex_destroy(&sgx_mutex) == EBUSY);
    EXPECT(sgx_thread_rwlock_rdlock(&sgx_rwlock) == EDEADLK &&
           sgx_thread_rwlock_destroy(&sgx_rwlock) == EBUSY);
    EXPECT(sgx_thread_rwlock_unlock(&sgx_rwlock) == 0 && sgx_thread_rwlock_destroy(&sgx_rwlock) == 0);
    EXPECT(sgx_thread_mutex_unlock(&sgx_mutex) == 0 && sgx_thread_mutex_destroy(&sgx_mutex) == 0);
    EXPECT(sgx_thread_mutex_lock(&sgx_mutex) == EINVAL);
}

CASE(mutex_types_behave) {
    sgx_thread_mutex_t nested = SGX_THREAD_RECURSIVE_MUTEX_INITIALIZER;
    EXPECT(sgx_thread_mutex_lock(&nested) == 0 && sgx_thread_mutex_trylock(&nested) == 0);
    EXPECT(sgx_thread_mutex_unlock(&nested) == 0 && sgx_thread_mutex_destroy(&nested) == EBUSY);
    EXPECT(sgx_thread_mutex_unlock(&nested) == 0);
    EXPECT(sgx_thread_mutex_unlock(&nested) == EPERM);

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&mutex, &attributes);
    EXPECT(pthread_mutex_unlock(&mutex) == EPERM && pthread_mutex_lock(&mutex) == 0);
    EXPECT(pthread_mutex_lock(&mutex) == EDEADLK);

    pthread_mutex_t from_glibc = {{{0, 0, 0, 0, PTHREAD_MUTEX_RECURSIVE}}};
    EXPECT(pthread_mutex_lock(&from_glibc) == 0 && pthread_mutex_trylock(&from_glibc) == 0);
}

static sgx_thread_cond_t turn_changed = SGX_THREAD_COND_INITIALIZER;
static uintptr_t turn;

static void *take_turns(void *index) {
    sgx_thread_mutex_lock(&sgx_mutex);
    for (int i = 0; i < 500; i++) {
        while (turn % THREAD_COUNT != (uintptr_t)index)
            EXPECT(sgx_thread_cond_wait(&turn_changed, &sgx_mutex) == 0);
        turn++;
        sgx_thread_cond_broadcast(&turn_changed);
    }
    sgx_thread_mutex_unlock(&sgx_mutex);
    return NULL;
}

CASE(conditions_lose_no_signal) {
    run_in_threads(take_turns);
    EXPECT(turn == THREAD_COUNT * 500 && sgx_thread_cond_destroy(&turn_changed) == 0);
}

static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static struct timespec after_microseconds(long count) {
    struct timespec time;
    EXPECT(clock_gettime(CLOCK_REALTIME, &time) == 0);
    long nanoseconds = time.tv_nsec + count * 1000;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static void *wait_briefly_and_signal(void *unused) {
    for (int i = 0; i < 300; i++) {
        struct timespec deadline = after_microseconds(i % 50);
        pthread_mutex_lock(&mutex);
        int error = pthread_cond_timedwait(&condition, &mutex, &deadline);
        EXPECT((error == 0 || error == ETIMEDOUT) && pthread_mutex_trylock(&mutex) == EBUSY);
        pthread_mutex_unlock(&mutex);
        pthread_cond_signal(&condition);
    }
    return unused;
}

CASE(timed_waits_use_the_enclaves_own_clock) {
    struct timespec deadline = after_microseconds(3000);
    pthread_mutex_lock(&mutex);
    EXPECT(pthread_cond_timedwait(&condition, &mutex, &deadline) == ETIMEDOUT);
    struct timespec now = after_microseconds(0);
    EXPECT(now.tv_sec > deadline.tv_sec || now.tv_nsec >= deadline.tv_nsec);
    EXPECT(pthread_mutex_timedlock(&mutex, &deadline) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    run_in_threads(wait_briefly_and_signal);
    EXPECT(pthread_cond_destroy(&condition) == 0);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_barrier_t barrier;
static sem_t semaphore;

static void initialise_slowly(void) {
    increment(0);
}

static void *meet(void *index) {
    pthread_once(&once, initialise_slowly);
    EXPECT(counters[0] == 1);
    for (int i = 0; i < 20; i++) {
        if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD)
            __atomic_fetch_add(&counters[1], 1, __ATOMIC_SEQ_CST);
        EXPECT(((uintptr_t)index % 2 ? sem_post(&semaphore) : sem_wait(&semaphore)) == 0);
    }
    return NULL;
}

/* musl's barriers reach the futex through a trapped `syscall`. */
CASE(once_barriers_and_semaphores_work) {
    EXPECT(pthread_barrier_init(&barrier, NULL, THREAD_COUNT) == 0 && sem_init(&semaphore, 0, 0) == 0);
    run_in_threads(meet);
    EXPECT(counters[1] == 20 && sem_trywait(&semaphore) == -1);
}

static pthread_key_t keys[20];
static _Thread_local int thread_value = 7;

static void count_call(void *counter) {
    __atomic_fetch_add((long *)counter, 1, __ATOMIC_SEQ_CST);
}

static void *exit_early(void *result) {
    EXPECT(thread_value++ == 7);
    for (int i = 0; i < 20; i++)
        EXPECT(!pthread_getspecific(keys[i]) && pthread_setspecific(keys[i], (void *)&counters[0]) == 0);
    pthread_cleanup_push(count_call, (void *)&counters[1]);
    pthread_exit(result);
    pthread_cleanup_pop(0);
}

CASE(threads_start_fresh_and_clean_up) {
    for (int i = 0; i < 20; i++)
        EXPECT(pthread_key_create(&keys[i], count_call) == 0);
    for (long i = 1; i <= 50; i++) {
        pthread_t thread;
        void *result = NULL;
        EXPECT(pthread_create(&thread, NULL, exit_early, (void *)i) == 0 &&
               pthread_join(thread, &result) == 0);
        EXPECT(result == (void *)i && counters[0] == 20 * i && counters[1] == i);
    }
}

CASE(a_new_key_does_not_show_an_old_value) {
    pthread_key_t key;
    EXPECT(pthread_key_create(&key, NULL) == 0 && pthread_setspecific(key, &key) == 0);
    EXPECT(pthread_key_delete(key) == 0 && pthread_setspecific(key, &key) == EINVAL);
    int count = 0;
    for (; pthread_key_create(&key, NULL) == 0; count++)
        EXPECT(pthread_getspecific(key) == NULL);
    EXPECT(count == PTHREAD_KEYS_MAX);
}

static void *pass_the_mutex(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

CASE(threads_run_out_with_the_tcs_and_come_back) {
    pthread_t threads[64];
    int count = 0, error = 0;
    pthread_mutex_lock(&mutex);
    while (count < 64 && (error = pthread_create(&threads[count], NULL, pass_the_mutex, NULL)) == 0)
        count++;
    EXPECT(error == EAGAIN && count >= THREAD_COUNT && pthread_tryjoin_np(threads[0], NULL) == EBUSY);
    pthread_mutex_unlock(&mutex);
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < count; i++) {
            EXPECT((i % 2 ? pthread_detach(threads[i]) : pthread_join(threads[i], NULL)) == 0);
            EXPECT(pthread_create(&threads[i], NULL, pass_the_mutex, NULL) == 0);
        }
    }
    for (int i = 0; i < count; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
    EXPECT(pthread_join(pthread_self(), NULL) == EDEADLK);
}
