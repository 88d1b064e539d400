/* Occlum's clocks are read inside. */
#include "tlibs/hot/hot.h"

#include <sgx_error.h>
#include <sys/time.h>

sgx_status_t nsgx_occlum_clock_gettime(sgx_status_t (*real)(clockid_t, struct timespec *), clockid_t clock,
                                       struct timespec *now) {
    return now && nsgx_quick_clock(clock, now) ? SGX_SUCCESS : real(clock, now);
}

sgx_status_t nsgx_occlum_gettimeofday(sgx_status_t (*real)(struct timeval *), struct timeval *result) {
    struct timespec now;
    if (!result || !nsgx_quick_clock(CLOCK_REALTIME, &now))
        return real(result);
    *result = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return SGX_SUCCESS;
}
