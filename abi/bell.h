/* Ringing and awaiting a mailbox's doorbell. The cell and urts use this same policy:
 *
 * - If the peer last ran on our CPU, spinning would only keep it out, so yield at once.
 * - Otherwise spin, then yield between polls, then sleep.
 * - A yield beside a busy process costs a whole time slice. Two such yields close together ban
 *   yielding for a while; the waiter sleeps instead.
 * - Spins that keep failing mean that there are more threads than CPUs, so they get shorter.
 * - A sleep that ended soon was not worth its waking, so the next wait polls for longer. */
#pragma once

#include "abi/mailbox.h"
#include "abi/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>

/* Time is in TSC ticks, taken to be 2.5 GHz. The policy is not sensitive to a factor of two. */
#define NSGX_MICROSECONDS(count) ((uint64_t)(count)*2500)

#define NSGX_USUAL_POLL NSGX_MICROSECONDS(50)
#define NSGX_PATIENT_POLL NSGX_MICROSECONDS(250)

/* One waiter's private history. All zero at first. */
typedef struct nsgx_waiter {
    uint32_t cpu;
    uint32_t failed_spins;
    uint32_t short_spins_left;
    uint32_t suspect_yields_left;
    uint64_t yield_ban_end;
    uint64_t wait_start; /* of the latest wait that polling did not end */
    bool is_patient;
} nsgx_waiter;

static inline uint64_t nsgx_waiter_clock(nsgx_waiter *waiter) {
    uint32_t low, high;
    __asm__ volatile("rdtscp" : "=a"(low), "=d"(high), "=c"(waiter->cpu));
    return (uint64_t)high << 32 | low;
}

static inline uint32_t nsgx_bell_number(const nsgx_bell *bell) {
    return __atomic_load_n(&bell->word, __ATOMIC_ACQUIRE);
}

static inline uint32_t *nsgx_bell_sleep_flag(nsgx_bell *bell) {
    return (uint32_t *)((char *)bell + NSGX_BELL_TO_SLEEP_FLAG);
}

static inline void nsgx_bell_wake(nsgx_bell *bell) {
    uint32_t *flag = nsgx_bell_sleep_flag(bell), on_flag = NSGX_SLEEPS_ON_FLAG;
    const bool cleared =
        __atomic_compare_exchange_n(flag, &on_flag, NSGX_AWAKE, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    NSGX_SYSTEM(__NR_futex, cleared ? flag : &bell->word, FUTEX_WAKE, 1);
}

static inline void nsgx_bell_ring(nsgx_bell *bell, uint32_t number, const nsgx_waiter *self) {
    NSGX_WRITE_ONCE(bell->ringer_cpu, self->cpu);
    __atomic_store_n(&bell->word, number, __ATOMIC_RELEASE);
    /* Each side writes, fences, then reads what the other writes: so we see the flag, or it sees the number.
     */
    __asm__ volatile("lock orl $0, -4(%%rsp)" : : : "memory", "cc");
    if (NSGX_READ_ONCE(*nsgx_bell_sleep_flag(bell)))
        nsgx_bell_wake(bell);
}

/* A word that the peer will change. */
typedef struct nsgx_watch {
    const uint32_t *word;
    uint32_t seen;
} nsgx_watch;

static inline bool nsgx_any_changed(const nsgx_watch *watches, int count) {
    for (int index = 0; index < count; index++)
        if (__atomic_load_n(watches[index].word, __ATOMIC_ACQUIRE) != watches[index].seen)
            return true;
    return false;
}

/* About half a microsecond of polling. */
static inline bool nsgx_glance(const nsgx_watch *watches, int count, nsgx_waiter *self) {
    for (int poll = 0; poll < 16; poll++) {
        if (nsgx_any_changed(watches, count)) {
            self->failed_spins = self->short_spins_left = 0;
            return true;
        }
        __builtin_ia32_pause();
    }
    return false;
}

static inline bool nsgx_spin(const nsgx_watch *watches, int count, nsgx_waiter *self, uint64_t start) {
    const bool is_short = self->short_spins_left > 0;
    const uint64_t end = start + NSGX_MICROSECONDS(is_short ? 2 : 10);
    self->short_spins_left -= is_short;
    do {
        if (nsgx_glance(watches, count, self))
            return true;
    } while (nsgx_waiter_clock(self) < end);

    if (!is_short) {
        self->short_spins_left = (1U << self->failed_spins) - 1;
        self->failed_spins += self->failed_spins < 6;
    }
    return false;
}

/* Returns the time afterwards. */
static inline uint64_t nsgx_waiter_yield(nsgx_waiter *self, uint64_t before) {
    NSGX_SYSTEM(__NR_sched_yield);
    const uint64_t after = nsgx_waiter_clock(self);
    if (after > before + NSGX_MICROSECONDS(500)) {
        const uint64_t ban = 32 * (after - before), longest = NSGX_MICROSECONDS(1000000);
        if (self->suspect_yields_left > 0)
            self->yield_ban_end = after + (ban < longest ? ban : longest);
        self->suspect_yields_left = 50;
    } else if (self->suspect_yields_left > 0) {
        self->suspect_yields_left--;
    }
    return after;
}

static inline void nsgx_waiter_woke(nsgx_waiter *self) {
    self->is_patient = nsgx_waiter_clock(self) - self->wait_start < NSGX_PATIENT_POLL;
}

/* Sleeps until the bell's number is no longer `seen`. False if `timeout` passed or a signal came first. */
static inline bool nsgx_bell_sleep(nsgx_bell *bell, uint32_t seen, nsgx_waiter *self,
                                   const struct timespec *timeout) {
    __atomic_exchange_n(nsgx_bell_sleep_flag(bell), NSGX_SLEEPS_ON_BELL, __ATOMIC_SEQ_CST);
    NSGX_SYSTEM(__NR_futex, &bell->word, FUTEX_WAIT, seen, timeout);
    NSGX_WRITE_ONCE(*nsgx_bell_sleep_flag(bell), NSGX_AWAKE);
    nsgx_waiter_woke(self);
    return nsgx_bell_number(bell) != seen;
}

/* Waits for a change without sleeping, for as long as that is worth it. False: go to sleep. */
static inline bool nsgx_poll(const nsgx_watch *watches, int count, nsgx_waiter *self, uint32_t peer_cpu) {
    /* A quick answer comes sooner than the clock can be read. */
    if (peer_cpu != self->cpu && nsgx_glance(watches, count, self))
        return true;
    uint64_t now = nsgx_waiter_clock(self);
    const uint64_t start = now;
    const uint64_t end =
        now + (self->is_patient && peer_cpu != self->cpu ? NSGX_PATIENT_POLL : NSGX_USUAL_POLL);
    if (peer_cpu != self->cpu) {
        if (nsgx_spin(watches, count, self, now))
            return true;
        now = nsgx_waiter_clock(self);
    }
    while (!nsgx_any_changed(watches, count)) {
        if (now >= end || now < self->yield_ban_end) {
            self->wait_start = start;
            return false;
        }
        now = nsgx_waiter_yield(self, now);
    }
    return true;
}

static inline bool nsgx_bell_poll(const nsgx_bell *bell, uint32_t seen, nsgx_waiter *self,
                                  uint32_t peer_cpu) {
    const nsgx_watch watch = {&bell->word, seen};
    return nsgx_poll(&watch, 1, self, peer_cpu);
}
