/* A condition variable: a queue of waiters, each on its own stack. Zero when empty. Waiters wake in order
 * and never without a signal, which programs written for Intel's library may rely on. */
#pragma once

#include "tlibs/libc/sync/wait.h"

#include <stdbool.h>

struct waiter {
    volatile uint32_t state;
    struct waiter *next;
};

struct __attribute__((may_alias)) condition {
    volatile uint32_t lock;
    struct waiter *first;
    struct waiter *last;
};

/* Releases the mutex by calling `unlock`, and waits. The caller takes the mutex again.
 * Returns 0 when signalled, or an error of nsgx_wait_until. */
int nsgx_condition_wait(struct condition *condition, void (*unlock)(void *), void *mutex,
                        struct deadline deadline);

/* Wakes at most `count` waiters. */
void nsgx_condition_wake(struct condition *condition, uint32_t count);

/* False if a thread waits for a signal. Otherwise returns once no thread touches the condition. */
bool nsgx_condition_retire(struct condition *condition);
