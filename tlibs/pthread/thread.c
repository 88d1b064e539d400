/* Creating, ending and joining threads. Each runs on a free TCS. It has that TCS's stack whatever its
 * attributes ask for, except in a program (stack.h). */
#include "tlibs/libc/fatal.h"
#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/system_calls.h"
#include "tlibs/libc/thread_block.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>

#pragma weak nsgx_program_finish

/* How musl's thrd_create marks a thread whose function returns int. */
#define C11_ATTRIBUTES ((const pthread_attr_t *)-1)

/* A thread can be joined a moment before it has left its TCS, so a full enclave gets time to settle. */
#define SETTLING_ATTEMPTS 200
#define SETTLING_NANOSECONDS 1000000

enum {
    JOINABLE,
    DETACHED,
    FINISHED
};

/* Outlives the thread's use of its TCS. Whoever comes second, the thread or its joiner, frees it. */
struct created_thread {
    struct musl_thread musl; /* musl's remaining functions take a pthread_t to be one of these */
    struct thread_start start;
    void *(*function)(void *);
    void *argument;
    void *result;
    struct heap_stack stack; /* empty if it runs on that of its TCS */
    uint64_t signal_mask;
    volatile uint32_t state;
};

static uint32_t unsettled_threads;
static volatile uint32_t running_threads; /* of those that pthread_create made */

/* Null for a thread that came in by an ECALL, whose handle is its thread block. */
static struct created_thread *created(pthread_t thread) {
    return ((struct musl_thread *)thread)->self ? NULL : (struct created_thread *)thread;
}

pthread_t pthread_self(void) {
    struct thread_block *block = this_thread();
    return block->created_thread ? (pthread_t)block->created_thread : (pthread_t)block;
}
ALIAS(thrd_current, pthread_self) __attribute__((const));

static void count_out(void) {
    if (__atomic_sub_fetch(&running_threads, 1, __ATOMIC_RELEASE) == 0 && nsgx_program_finish)
        nsgx_futex_wake(&running_threads, 1);
}

/* A program whose main thread has gone ends with its last thread. */
static void outlast_other_threads(void) {
    nsgx_system_thread_end();
    for (uint32_t count; (count = __atomic_load_n(&running_threads, __ATOMIC_ACQUIRE)) != 0;)
        nsgx_futex_wait(&running_threads, count, 0);
    exit(0);
}

static void finish(struct created_thread *thread, void *result) {
    thread->result = result;
    nsgx_libc_thread_end();
    nsgx_system_thread_end();
    this_thread()->created_thread = NULL;
    __atomic_store_n(&unsettled_threads, 1, __ATOMIC_RELAXED);
    count_out();
    if (__atomic_exchange_n(&thread->state, FINISHED, __ATOMIC_ACQ_REL) == DETACHED)
        free(thread);
    else
        nsgx_futex_wake(&thread->state, 1);
}

static void run_to_end(void *argument) {
    struct created_thread *thread = argument;
    finish(thread, thread->function(thread->argument));
}

static void run(struct thread_start *start) {
    struct created_thread *thread = (void *)((char *)start - offsetof(struct created_thread, start));
    this_thread()->created_thread = thread;
    nsgx_system_thread_start(thread->signal_mask);
    __atomic_store_n(&thread->musl.id, this_thread()->musl.id, __ATOMIC_RELEASE);
    if (thread->stack.size != 0)
        nsgx_run_on_heap_stack(thread->stack, run_to_end, thread);
    else
        run_to_end(thread);
}

/* Zero for the stack of the TCS. */
static size_t wanted_stack_size(const pthread_attr_t *attributes) {
    size_t size = nsgx_default_stack_size;
    if (size != 0 && attributes && attributes != C11_ATTRIBUTES)
        pthread_attr_getstacksize(attributes, &size);
    return size;
}

static bool spawn(struct thread_start *start) {
    sgx_status_t status = nsgx_thread_spawn(start);
    if (status != SGX_ERROR_OUT_OF_TCS || !__atomic_load_n(&unsettled_threads, __ATOMIC_RELAXED))
        return status == SGX_SUCCESS;
    for (int attempt = 0; attempt < SETTLING_ATTEMPTS && status == SGX_ERROR_OUT_OF_TCS; attempt++) {
        const uint32_t never_changes = 0;
        nsgx_futex_wait(&never_changes, 0, SETTLING_NANOSECONDS);
        status = nsgx_thread_spawn(start);
    }
    if (status == SGX_ERROR_OUT_OF_TCS)
        __atomic_store_n(&unsettled_threads, 0, __ATOMIC_RELAXED);
    return status == SGX_SUCCESS;
}

int pthread_create(pthread_t *restrict result, const pthread_attr_t *restrict attributes,
                   void *(*function)(void *), void *restrict argument) {
    if (!result || !function)
        return EINVAL;
    int detach_state = PTHREAD_CREATE_JOINABLE;
    if (attributes && attributes != C11_ATTRIBUTES)
        pthread_attr_getdetachstate(attributes, &detach_state);

    struct created_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return EAGAIN;
    *thread = (struct created_thread){.start = {run},
                                      .function = function,
                                      .argument = argument,
                                      .state = detach_state == PTHREAD_CREATE_DETACHED ? DETACHED : JOINABLE};
    nsgx_system_call(SYS_rt_sigprocmask, (const long[6]){SIG_BLOCK, 0, (long)&thread->signal_mask});
    *result = (pthread_t)thread;
    const size_t stack_size = wanted_stack_size(attributes);
    __atomic_add_fetch(&running_threads, 1, __ATOMIC_RELAXED);
    if ((stack_size == 0 || nsgx_allocate_stack(stack_size, &thread->stack)) && spawn(&thread->start))
        return 0;
    count_out();
    nsgx_free_stack(thread->stack);
    free(thread);
    return EAGAIN;
}
ALIAS(__pthread_create, pthread_create);

int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *time) {
    if (handle == pthread_self())
        return EDEADLK;
    struct created_thread *thread = handle ? created(handle) : NULL;
    if (!thread || thread->state == DETACHED)
        return EINVAL;
    while (__atomic_load_n(&thread->state, __ATOMIC_ACQUIRE) != FINISHED) {
        int error = nsgx_wait_until(&thread->state, JOINABLE, (struct deadline){CLOCK_REALTIME, time});
        if (error)
            return error;
    }
    if (result)
        *result = thread->result;
    free(thread);
    return 0;
}

int pthread_join(pthread_t thread, void **result) {
    return pthread_timedjoin_np(thread, result, NULL);
}
ALIAS(__pthread_join, pthread_join);

int pthread_tryjoin_np(pthread_t handle, void **result) {
    const struct created_thread *thread = created(handle);
    return thread && thread->state == JOINABLE ? EBUSY : pthread_join(handle, result);
}

int pthread_detach(pthread_t handle) {
    struct created_thread *thread = handle ? created(handle) : NULL;
    if (!thread)
        return EINVAL;
    return swap_if_equal(&thread->state, JOINABLE, DETACHED) ? 0 : pthread_join(handle, NULL);
}
ALIAS(thrd_detach, pthread_detach);

void _pthread_cleanup_push(struct __ptcb *handler, void (*function)(void *), void *argument) {
    *handler = (struct __ptcb){function, argument, this_thread()->cleanup_handlers};
    this_thread()->cleanup_handlers = handler;
}

void _pthread_cleanup_pop(struct __ptcb *handler, int execute) {
    this_thread()->cleanup_handlers = handler->__next;
    if (execute)
        handler->__f(handler->__x);
}

void pthread_exit(void *result) {
    struct thread_block *block = this_thread();
    while (block->cleanup_handlers)
        _pthread_cleanup_pop(block->cleanup_handlers, 1);
    if (block->created_thread) {
        finish(block->created_thread, result);
    } else {
        nsgx_libc_thread_end();
        if (nsgx_program_finish)
            outlast_other_threads();
    }
    nsgx_thread_exit();
}
ALIAS(__pthread_exit, pthread_exit) __attribute__((noreturn));

int pthread_getattr_np(pthread_t handle, pthread_attr_t *attributes) {
    const struct created_thread *thread = created(handle);
    struct heap_stack stack = thread ? thread->stack : ((struct thread_block *)handle)->heap_stack;
    if (stack.size == 0)
        return ENOSYS;
    pthread_attr_init(attributes);
    pthread_attr_setguardsize(attributes, STACK_GUARD_SIZE);
    if (thread && thread->state == DETACHED)
        pthread_attr_setdetachstate(attributes, PTHREAD_CREATE_DETACHED);
    return pthread_attr_setstack(attributes, stack.start, stack.size);
}

int pthread_kill(pthread_t handle, int number) {
    /* A new thread has no id until it runs. */
    int id;
    while ((id = __atomic_load_n(&((struct musl_thread *)handle)->id, __ATOMIC_ACQUIRE)) == 0)
        nsgx_nap();
    const struct created_thread *thread = created(handle);
    if (thread && thread->state == FINISHED)
        return 0;
    const long result = nsgx_system_call(SYS_tkill, (const long[6]){id, number});
    return result == -ESRCH ? 0 : (int)-result;
}

/* musl's would cancel with a signal that never comes. */
int pthread_cancel(pthread_t thread) {
    (void)thread;
    return ENOSYS;
}
