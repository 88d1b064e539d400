/* An enclave has no clock, so this fails with ENOSYS unless a POSIX layer answers. An enclave that defines
 * clock_gettime itself supplies time, gettimeofday, std::chrono and every timed wait. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((weak)) int clock_gettime(clockid_t clock, struct timespec *now) {
    return (int)syscall(SYS_clock_gettime, (long)clock, now);
}

int __clock_gettime(clockid_t clock, struct timespec *now) {
    return clock_gettime(clock, now);
}
