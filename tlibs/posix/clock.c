/* Clocks, sleeps and alarms. The time is the host's word; all that holds here is that it is well formed, and
 * that a monotonic clock never goes back. */
#include "tlibs/posix/clock.h"

#include "tlibs/hot/hot.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/host.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#define TICKS_IN_SECOND 100

static long usage_start;

static struct timespec time_of(long nanoseconds) {
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static long ask_host(clockid_t clock) {
    static long latest[CLOCK_TAI + 1];
    long now = HOST(CLOCK, clock);
    if (now < 0 || clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        return now;
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE) {
        const long shown = (long)nsgx_quick_clock_peak();
        now = now < shown ? shown : now;
    }
    long before = __atomic_load_n(&latest[clock], __ATOMIC_RELAXED);
    while (before < now && !__atomic_compare_exchange_n(&latest[clock], &before, now, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
    return before < now ? now : before;
}

static long nanoseconds_on(clockid_t clock) {
    struct timespec now;
    return nsgx_quick_clock(clock, &now) ? now.tv_sec * SECOND + now.tv_nsec : ask_host(clock);
}

void nsgx_start_usage_clock(void) {
    long unset = 0;
    if (!__atomic_load_n(&usage_start, __ATOMIC_RELAXED))
        __atomic_compare_exchange_n(&usage_start, &unset, ask_host(CLOCK_MONOTONIC), false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

/* The enclave's CPU time is spent in a process that nobody can ask, so elapsed time stands in for it. */
static long usage(void) {
    nsgx_start_usage_clock();
    const long elapsed = nanoseconds_on(CLOCK_MONOTONIC) - usage_start;
    return elapsed > 0 ? elapsed : 0;
}

long nsgx_posix_clock(clockid_t clock, struct timespec *now) {
    if (!now || clock > CLOCK_TAI)
        return now ? -EINVAL : -EFAULT;
    if (nsgx_quick_clock(clock, now))
        return 0;
    const bool is_usage = clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    const long time = is_usage ? usage() : ask_host(clock);
    if (time >= 0)
        *now = time_of(time);
    return time < 0 ? time : 0;
}

static long get_resolution(clockid_t clock, struct timespec *resolution) {
    struct timespec now;
    const long result = nsgx_posix_clock(clock, &now);
    if (result == 0 && resolution)
        *resolution = time_of(1);
    return result;
}

static long get_time_of_day(struct timeval *time) {
    struct timespec now;
    const long result = nsgx_posix_clock(CLOCK_REALTIME, &now);
    if (result == 0 && time)
        *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return result;
}

static long get_usage(int whose, struct rusage *report) {
    if (!report)
        return -EFAULT;
    const struct timespec time = time_of(whose == RUSAGE_CHILDREN ? 0 : usage());
    /* The kernel's structure is shorter than the library's. */
    __builtin_memset(report, 0, offsetof(struct rusage, __reserved));
    report->ru_utime = (struct timeval){time.tv_sec, time.tv_nsec / 1000};
    return 0;
}

static long get_ticks(struct tms *report) {
    if (report)
        *report = (struct tms){.tms_utime = usage() / (SECOND / TICKS_IN_SECOND)};
    return nanoseconds_on(CLOCK_MONOTONIC) / (SECOND / TICKS_IN_SECOND);
}

/* A poll of nothing, because that keeps count of the time that remains. */
static long sleep_for(const struct timespec *duration, struct timespec *remainder) {
    if (!duration || !is_duration(duration))
        return duration ? -EINVAL : -EFAULT;
    struct timespec left = *duration;
    const long result = HOST(POLL, NULL, 0, &left);
    if (result == -EINTR && remainder)
        *remainder = left;
    return result;
}

static long sleep_on(clockid_t clock, int flags, const struct timespec *time, struct timespec *remainder) {
    return flags & TIMER_ABSTIME ? HOST(SLEEP_UNTIL, clock, TIMER_ABSTIME, time) : sleep_for(time, remainder);
}

static long checked(enum nsgx_host_call call, long result, const struct itimerval *timer) {
    if (result == 0 && timer) {
        nsgx_check_time(call, timer->it_value.tv_sec, timer->it_value.tv_usec, 1000000);
        nsgx_check_time(call, timer->it_interval.tv_sec, timer->it_interval.tv_usec, 1000000);
    }
    return result;
}

static long set_alarm(int which, const struct itimerval *next, struct itimerval *old) {
    return which == ITIMER_REAL ? checked(NSGX_HOST_ALARM_SET, HOST(ALARM_SET, which, next, old), old)
                                : nsgx_unsupported("interval timer", which, EINVAL);
}

static long get_alarm(int which, struct itimerval *timer) {
    return which == ITIMER_REAL ? checked(NSGX_HOST_ALARM_GET, HOST(ALARM_GET, which, timer), timer)
                                : nsgx_unsupported("interval timer", which, EINVAL);
}

const struct system_call nsgx_time_calls[] = {
    CALL(clock_gettime, nsgx_posix_clock, 0),
    CALL(clock_getres, get_resolution, 0),
    CALL(gettimeofday, get_time_of_day, 0),
    CALL(getrusage, get_usage, 0),
    CALL(times, get_ticks, 0),
    CALL(nanosleep, sleep_for, NOT_RESTARTED),
    CALL(clock_nanosleep, sleep_on, NOT_RESTARTED),
    CALL(setitimer, set_alarm, 0),
    CALL(getitimer, get_alarm, 0),
    END_OF_CALLS,
};
