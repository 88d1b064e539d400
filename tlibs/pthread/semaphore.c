/* Unnamed semaphores. The state is one word, so a waiter may destroy one as soon as it wakes. */
#include "tlibs/libc/sync/lock.h"

#include <limits.h>
#include <semaphore.h>

/* Stands for a value of zero that threads are sleeping on. */
#define AWAITED 0x80000000U

static volatile uint32_t *state_of(sem_t *semaphore) {
    return (volatile uint32_t *)semaphore;
}

static int fail(int error) {
    errno = error;
    return -1;
}

int sem_init(sem_t *semaphore, int shared, unsigned value) {
    (void)shared;
    if (value > SEM_VALUE_MAX)
        return fail(EINVAL);
    *state_of(semaphore) = value;
    return 0;
}

int sem_getvalue(sem_t *restrict semaphore, int *restrict value) {
    *value = (int)(*state_of(semaphore) & ~AWAITED);
    return 0;
}

int sem_post(sem_t *semaphore) {
    uint32_t state;
    do {
        state = *state_of(semaphore);
        if (state == SEM_VALUE_MAX)
            return fail(EOVERFLOW);
    } while (!swap_if_equal(state_of(semaphore), state, (state & ~AWAITED) + 1));
    if (state == AWAITED)
        nsgx_futex_wake(state_of(semaphore), INT_MAX);
    return 0;
}

static bool take(sem_t *semaphore) {
    for (uint32_t value; (value = *state_of(semaphore) & ~AWAITED) > 0;)
        if (swap_if_equal(state_of(semaphore), value, value - 1))
            return true;
    return false;
}

int sem_trywait(sem_t *semaphore) {
    return take(semaphore) ? 0 : fail(EAGAIN);
}

int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict time) {
    while (!take(semaphore)) {
        swap_if_equal(state_of(semaphore), 0, AWAITED);
        int error = nsgx_wait_until(state_of(semaphore), AWAITED, (struct deadline){CLOCK_REALTIME, time});
        if (error)
            return fail(error);
    }
    return 0;
}

int sem_wait(sem_t *semaphore) {
    return sem_timedwait(semaphore, NULL);
}
