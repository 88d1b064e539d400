#include "tlibs/libc/sync/wait.h"

#include "tlibs/libc/system_calls.h"
#include "trts/runtime.h"

#include <errno.h>

#define SECOND 1000000000L
#define SPIN_COUNT 100

static bool is_normal(const struct timespec *time) {
    return time->tv_nsec >= 0 && time->tv_nsec < SECOND;
}

int nsgx_wait_for(const volatile uint32_t *word, uint32_t expected, const struct timespec *duration) {
    uint64_t nanoseconds = 0;
    if (duration && (!is_normal(duration) || duration->tv_sec < 0))
        return EINVAL;
    if (duration && duration->tv_sec < INT64_MAX / SECOND) {
        nanoseconds = duration->tv_sec * SECOND + duration->tv_nsec;
        if (nanoseconds == 0)
            return ETIMEDOUT;
    }
    return nsgx_system_sleep(word, expected, nanoseconds) ? 0 : ETIMEDOUT;
}

int nsgx_wait_until(const volatile uint32_t *word, uint32_t expected, struct deadline deadline) {
    if (!deadline.time)
        return nsgx_wait_for(word, expected, NULL);
    if (!is_normal(deadline.time))
        return EINVAL;
    struct timespec now;
    if (clock_gettime(deadline.clock, &now) != 0)
        return errno ? errno : EINVAL;
    if (deadline.time->tv_sec < now.tv_sec)
        return ETIMEDOUT;
    struct timespec left = {deadline.time->tv_sec - now.tv_sec, deadline.time->tv_nsec - now.tv_nsec};
    if (left.tv_nsec < 0) {
        left.tv_sec--;
        left.tv_nsec += SECOND;
    }
    return left.tv_sec < 0 ? ETIMEDOUT : nsgx_wait_for(word, expected, &left);
}

uint32_t nsgx_spin_while(const volatile uint32_t *word, uint32_t bits) {
    uint32_t value = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    for (int spins = g_cpu_core_num > 1 ? SPIN_COUNT : 0; spins > 0 && (value & bits); spins--) {
        __builtin_ia32_pause();
        value = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    }
    return value;
}

void nsgx_nap(void) {
    const uint32_t never_changes = 0;
    nsgx_futex_wait(&never_changes, 0, 1000);
}
