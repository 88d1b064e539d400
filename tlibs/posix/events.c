/* Pipes, eventfd and timerfd. They are the host's, so that one wait can cover them and sockets alike. */
#include "tlibs/posix/calls.h"
#include "tlibs/posix/clock.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/host.h"

#include <fcntl.h>

static struct nsgx_file *adopt(long host, int access, int flags) {
    return nsgx_host_file_create(sizeof(struct nsgx_file), &nsgx_host_file_operations,
                                 access | (flags & O_NONBLOCK), host);
}

static long install(long host, int flags) {
    return host < 0 ? host : nsgx_install(adopt(host, O_RDWR, flags), flags);
}

static long make_pipe_with_flags(int descriptors[2], int flags) {
    int hosts[2];
    const long result = descriptors ? HOST(PIPE, hosts, flags | O_CLOEXEC) : -EFAULT;
    if (result < 0)
        return result;
    nsgx_host_claim(NSGX_HOST_PIPE, hosts[0]);
    nsgx_host_claim(NSGX_HOST_PIPE, hosts[1]);
    return nsgx_install_pair(adopt(hosts[0], O_RDONLY, flags), adopt(hosts[1], O_WRONLY, flags), flags,
                             descriptors);
}

static long make_pipe(int descriptors[2]) {
    return make_pipe_with_flags(descriptors, 0);
}

static long make_event(unsigned count, int flags) {
    return install(HOST(EVENT, count, flags | O_CLOEXEC), flags);
}

static long make_timer(clockid_t clock, int flags) {
    return install(HOST(TIMER, clock, flags | O_CLOEXEC), flags);
}

static long checked(enum nsgx_host_call call, long result, const struct itimerspec *timer) {
    if (result == 0 && timer) {
        nsgx_check_time(call, timer->it_value.tv_sec, timer->it_value.tv_nsec, SECOND);
        nsgx_check_time(call, timer->it_interval.tv_sec, timer->it_interval.tv_nsec, SECOND);
    }
    return result;
}

static long set_timer(struct nsgx_file *file, int flags, const struct itimerspec *next,
                      struct itimerspec *old) {
    return checked(NSGX_HOST_TIMER_SET, HOST(TIMER_SET, file->host, flags, next, old), old);
}

static long get_timer(struct nsgx_file *file, struct itimerspec *timer) {
    return checked(NSGX_HOST_TIMER_GET, HOST(TIMER_GET, file->host, timer), timer);
}

const struct system_call nsgx_event_calls[] = {
    CALL(pipe2, make_pipe_with_flags, 0),
    CALL(pipe, make_pipe, 0),
    CALL(eventfd2, make_event, 0),
    CALL(timerfd_create, make_timer, 0),
    CALL(timerfd_settime, set_timer, ON_FILE),
    CALL(timerfd_gettime, get_timer, ON_FILE),
    END_OF_CALLS,
};
