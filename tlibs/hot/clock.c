/* The time, from the TSC. The app's reading is copied into the enclave: a page that the app kept current
 * would take a thread that ticks even while nobody asks. */
#include "abi/services.h"
#include "tlibs/hot/hot.h"
#include "tlibs/libc/sync/lock.h"

#include <nsgx_hot.h>

#define BILLION 1000000000UL

/* These keep the arithmetic in range: under a second of ticks, and at least one in 4 ns. */
#define LONGEST_LIFETIME (1UL << 29)
#define SLOWEST_RATE (4UL << 32)

/* Readings of the two clocks lie this many nanoseconds apart at most, unless one was set. Ignoring that
 * keeps the real-time clock from stepping back too. */
#define JITTER 2000UL

struct anchor {
    nsgx_clock_service reading;
    uint64_t floor;  /* the most that any earlier reading can have given for the monotonic clock */
    uint64_t offset; /* from that clock to the real-time one */
};

static struct anchor current;
static uint32_t sequence; /* odd while `current` changes */
static volatile uint32_t renewal_lock;
static bool is_refused;

static uint64_t read_ticks(void) {
    unsigned cpu;
    return __builtin_ia32_rdtscp(&cpu);
}

static uint64_t larger(uint64_t first, uint64_t second) {
    return first > second ? first : second;
}

static uint64_t time_after(const struct anchor *anchor, uint64_t ticks, bool is_monotonic) {
    const uint64_t passed = ticks * anchor->reading.rate >> 32;
    return larger(anchor->reading.monotonic + passed, anchor->floor) + (is_monotonic ? 0 : anchor->offset);
}

static bool extrapolate(bool is_monotonic, uint64_t *time) {
    const uint32_t before = __atomic_load_n(&sequence, __ATOMIC_ACQUIRE);
    const struct anchor anchor = current;
    const uint64_t ticks = read_ticks() - anchor.reading.tsc;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    *time = time_after(&anchor, ticks, is_monotonic);
    return before % 2 == 0 && __atomic_load_n(&sequence, __ATOMIC_RELAXED) == before &&
           ticks < anchor.reading.lifetime;
}

/* Hold the lock. */
static uint64_t peak(void) {
    const uint64_t used = read_ticks() - current.reading.tsc;
    return time_after(&current, used < current.reading.lifetime ? used : current.reading.lifetime, true);
}

uint64_t nsgx_quick_clock_peak(void) {
    lock_acquire(&renewal_lock);
    const uint64_t time = peak();
    lock_release(&renewal_lock);
    return time;
}

static bool renew(bool is_monotonic, uint64_t *time) {
    struct anchor next = {0};
    if (nsgx_call_service(NSGX_SERVICE_CLOCK, &next.reading, sizeof next.reading) != SGX_SUCCESS ||
        next.reading.lifetime > LONGEST_LIFETIME || next.reading.rate > SLOWEST_RATE ||
        next.reading.monotonic > INT64_MAX / 2 || next.reading.realtime > INT64_MAX) {
        __atomic_store_n(&is_refused, true, __ATOMIC_RELAXED);
        return false;
    }
    lock_acquire(&renewal_lock);
    __atomic_fetch_add(&sequence, 1, __ATOMIC_SEQ_CST);
    next.floor = peak();
    next.offset = next.reading.realtime - next.reading.monotonic;
    if (next.offset - current.offset + JITTER <= 2 * JITTER)
        next.offset = current.offset;
    current = next;
    __atomic_fetch_add(&sequence, 1, __ATOMIC_RELEASE);
    lock_release(&renewal_lock);
    *time = time_after(&next, 0, is_monotonic);
    return true;
}

bool nsgx_quick_clock(clockid_t clock, struct timespec *now) {
    const bool is_monotonic = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE;
    uint64_t time;
    if ((!is_monotonic && clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE) ||
        __atomic_load_n(&is_refused, __ATOMIC_RELAXED) ||
        (!extrapolate(is_monotonic, &time) && !renew(is_monotonic, &time)))
        return false;
    *now = (struct timespec){(time_t)(time / BILLION), (long)(time % BILLION)};
    return true;
}
