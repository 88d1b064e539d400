/* What OpenSSL's random generator needs: a seed, a sign that it was copied, and a clock that it can do
 * without. */
#include "system.h"
#include "trts/runtime.h"

#include <sgx_trts.h>

#include <errno.h>
#include <sys/time.h>
#include <time.h>

int OPENSSL_CALLS(getentropy)(void *buffer, size_t size) {
    if (size == 0 || sgx_read_rand(buffer, size) == SGX_SUCCESS)
        return 0;
    errno = EIO;
    return -1;
}

/* Every generator compares this at each request, and reseeds from its parent if it has changed. */
int OPENSSL_CALLS(getpid)(void) {
    return (int)(1 + nsgx_clone_depth);
}

/* The generator still reseeds by the number of requests. */
time_t OPENSSL_CALLS(stopped_time)(time_t *result) {
    if (result != NULL)
        *result = 0;
    return 0;
}

int OPENSSL_CALLS(stopped_clock_gettime)(clockid_t clock, struct timespec *now) {
    *now = (struct timespec){0};
    return 0;
}

int OPENSSL_CALLS(stopped_gettimeofday)(struct timeval *now, void *zone) {
    *now = (struct timeval){0};
    return 0;
}
