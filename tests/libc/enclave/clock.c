/* An enclave that defines this gives the whole library a clock. */
#include "cases_t.h"

/* The strict headers do not have this. */
struct timespec {
    long tv_sec;
    long tv_nsec;
};

int clock_gettime(int clock, struct timespec *now) {
    int64_t nanoseconds = 0;
    if (ocall_nanoseconds(&nanoseconds, clock) != SGX_SUCCESS)
        return -1;
    now->tv_sec = nanoseconds / 1000000000;
    now->tv_nsec = nanoseconds % 1000000000;
    return 0;
}
