/* The time and the app's sockets, by the OCALLs of sgx_tsgxssl.edl. The app may lie about either. An enclave
 * that does not import the EDL still links; these calls then fail. */
#include "system.h"
#include "timeb.h"

#include <sgx_error.h>

#include <errno.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>

#define IF_IMPORTED __attribute__((weak, visibility("hidden")))
IF_IMPORTED sgx_status_t u_sgxssl_ftime(void *now, uint32_t size);
IF_IMPORTED sgx_status_t u_sgxssl_read(size_t *result, int descriptor, void *buffer, size_t size);
IF_IMPORTED sgx_status_t u_sgxssl_write(size_t *result, int descriptor, const void *buffer, size_t size);
IF_IMPORTED sgx_status_t u_sgxssl_close(int *result, int descriptor);

static int fail(int error) {
    errno = error;
    return -1;
}

/* Without a clock it is 1970, when no certificate is valid yet. */
int OPENSSL_CALLS(clock_gettime)(clockid_t clock, struct timespec *now) {
    nsgx_timeb told;
    *now = (struct timespec){0};
    if (u_sgxssl_ftime == NULL)
        return fail(ENOSYS);
    if (u_sgxssl_ftime(&told, sizeof told) != SGX_SUCCESS || told.milliseconds > 999)
        return fail(EIO);
    *now = (struct timespec){.tv_sec = told.seconds, .tv_nsec = told.milliseconds * 1000000L};
    return 0;
}

int OPENSSL_CALLS(gettimeofday)(struct timeval *now, void *zone) {
    struct timespec precise;
    const int result = OPENSSL_CALLS(clock_gettime)(CLOCK_REALTIME, &precise);
    *now = (struct timeval){.tv_sec = precise.tv_sec, .tv_usec = precise.tv_nsec / 1000};
    return result;
}

time_t OPENSSL_CALLS(time)(time_t *result) {
    struct timespec now;
    OPENSSL_CALLS(clock_gettime)(CLOCK_REALTIME, &now);
    if (result != NULL)
        *result = now.tv_sec;
    return now.tv_sec;
}

/* OpenSSL would believe a count larger than its buffer. */
static ssize_t checked_count(sgx_status_t status, size_t count, size_t size) {
    return status == SGX_SUCCESS && (count <= size || count == (size_t)-1) ? (ssize_t)count : fail(EIO);
}

ssize_t OPENSSL_CALLS(read)(int descriptor, void *buffer, size_t size) {
    if (u_sgxssl_read == NULL)
        return fail(ENOSYS);
    size_t count = 0;
    const sgx_status_t status = u_sgxssl_read(&count, descriptor, buffer, size);
    return checked_count(status, count, size);
}

ssize_t OPENSSL_CALLS(write)(int descriptor, const void *buffer, size_t size) {
    if (u_sgxssl_write == NULL)
        return fail(ENOSYS);
    size_t count = 0;
    const sgx_status_t status = u_sgxssl_write(&count, descriptor, buffer, size);
    return checked_count(status, count, size);
}

int OPENSSL_CALLS(close)(int descriptor) {
    if (u_sgxssl_close == NULL)
        return fail(ENOSYS);
    int result = 0;
    if (u_sgxssl_close(&result, descriptor) != SGX_SUCCESS)
        return fail(EIO);
    return result == 0 ? 0 : -1;
}
