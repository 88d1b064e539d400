/* musl's versions of these assume that the clock cannot fail, and would return what lay on the stack. */
#include <sys/time.h>
#include <time.h>

time_t time(time_t *result) {
    struct timespec now;
    time_t seconds = clock_gettime(CLOCK_REALTIME, &now) == 0 ? now.tv_sec : -1;
    if (result)
        *result = seconds;
    return seconds;
}

int gettimeofday(struct timeval *restrict result, void *restrict zone) {
    (void)zone;
    struct timespec now = {0, 0};
    int status = clock_gettime(CLOCK_REALTIME, &now);
    if (result)
        *result = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return status;
}
