/* libsgx_usgxssl: the app's side of sgx_tsgxssl.edl. Each function is weak, so an app may have its own. */
#include "tlibs/openssl/timeb.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

__attribute__((weak)) void u_sgxssl_ftime(void *result, uint32_t size) {
    struct timespec now;
    if (result == NULL || size != sizeof(nsgx_timeb) || clock_gettime(CLOCK_REALTIME, &now) != 0)
        return;
    memset(result, 0, size);
    nsgx_timeb *told = result;
    told->seconds = now.tv_sec;
    told->milliseconds = (uint16_t)(now.tv_nsec / 1000000);
}

__attribute__((weak)) size_t u_sgxssl_read(int descriptor, void *buffer, size_t size) {
    return (size_t)read(descriptor, buffer, size);
}

__attribute__((weak)) size_t u_sgxssl_write(int descriptor, const void *buffer, size_t size) {
    return (size_t)write(descriptor, buffer, size);
}

__attribute__((weak)) int u_sgxssl_close(int descriptor) {
    return close(descriptor);
}
