#include "tlibs/libc/musl_private.h"
#include "tlibs/libc/sync/lock.h"

#include <limits.h>
#include <pthread.h>

enum {
    NOT_RUN,
    RUNNING,
    AWAITED,
    DONE
};

int pthread_once(pthread_once_t *once, void (*initialise)(void)) {
    volatile uint32_t *state = (volatile uint32_t *)once;
    while (__atomic_load_n(state, __ATOMIC_ACQUIRE) != DONE) {
        if (swap_if_equal(state, NOT_RUN, RUNNING)) {
            initialise();
            if (__atomic_exchange_n(state, DONE, __ATOMIC_RELEASE) == AWAITED)
                nsgx_futex_wake(state, INT_MAX);
        } else {
            swap_if_equal(state, RUNNING, AWAITED);
            nsgx_futex_wait(state, AWAITED, 0);
        }
    }
    return 0;
}
ALIAS(__pthread_once, pthread_once);
