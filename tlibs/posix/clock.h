#pragma once

#include <stdbool.h>
#include <time.h>

#define SECOND 1000000000L

static inline bool is_duration(const struct timespec *time) {
    return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND;
}

/* Starts the clocks that stand for CPU time, unless they are running. */
void nsgx_start_usage_clock(void);
