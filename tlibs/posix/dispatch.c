/* Where every system call of the enclave arrives. */
#include "system_call_names.h"
#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/system_calls.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/signals.h"

#include <fcntl.h>

#define CALL_LIMIT (sizeof system_call_names / sizeof *system_call_names)

typedef long (*call_function)(long, long, long, long, long, long);

static const struct system_call *answers[CALL_LIMIT];
static bool has_started;

static __attribute__((cold)) void start(void) {
    static const struct system_call *const parts[] = {
        nsgx_descriptor_calls, nsgx_transfer_calls, nsgx_control_calls, nsgx_path_calls,    nsgx_link_calls,
        nsgx_socket_calls,     nsgx_message_calls,  nsgx_poll_calls,    nsgx_epoll_calls,   nsgx_event_calls,
        nsgx_time_calls,       nsgx_memory_calls,   nsgx_signal_calls,  nsgx_process_calls, NULL};
    static volatile uint32_t lock;
    lock_acquire(&lock);
    if (!has_started) {
        for (size_t part = 0; parts[part]; part++)
            for (const struct system_call *call = parts[part]; call->function; call++)
                answers[call->number] = call;
        nsgx_open_standard_streams();
        __atomic_store_n(&has_started, true, __ATOMIC_RELEASE);
    }
    lock_release(&lock);
}

long nsgx_unsupported(const char *what, long number, int error) {
    nsgx_posix_log("%s %ld is not supported", what, number);
    return -error;
}

static long answer_elsewhere(long number, const long arguments[6]) {
    const long result = nsgx_local_system_call(number, arguments);
    if (result != -ENOSYS)
        return result;
    if ((size_t)number >= CALL_LIMIT || !system_call_names[number][0])
        return nsgx_unsupported("system call", number, ENOSYS);
    if (number == SYS_futex)
        return nsgx_unsupported("futex operation", (int)arguments[1], ENOSYS);
    /* Libraries try these first, and do as well without. */
    if (number != SYS_statx && number != SYS_copy_file_range && number != SYS_membarrier)
        nsgx_posix_log("the system call %s is not supported", system_call_names[number]);
    return result;
}

static long answer(const struct system_call *call, const long a[6]) {
    const call_function function = (call_function)call->function;
    if (call->traits & IN_DIRECTORY)
        return function(AT_FDCWD, a[0], a[1], a[2], a[3], a[4]);
    if (!(call->traits & ON_FILE))
        return function(a[0], a[1], a[2], a[3], a[4], a[5]);
    struct nsgx_file *file = nsgx_file_at((int)a[0]);
    if (!file)
        return -EBADF;
    const bool is_usable = !(file->flags & O_PATH) || (call->traits & ALSO_ON_PATH);
    const long result = is_usable ? function((long)file, a[1], a[2], a[3], a[4], a[5]) : -EBADF;
    nsgx_file_release(file);
    return result;
}

long nsgx_system_call(long number, const long arguments[6]) {
    if (!__atomic_load_n(&has_started, __ATOMIC_ACQUIRE))
        start();
    const struct system_call *call = (size_t)number < CALL_LIMIT ? answers[number] : NULL;
    /* These two are not inside the layer: they hold none of its state, and may wait for a handler's work. */
    if (number == SYS_futex || number == SYS_sched_yield) {
        const long result = nsgx_local_system_call(number, arguments);
        if (result != -ENOSYS)
            return result;
    }

    struct posix_thread *self = nsgx_posix_thread();
    for (;;) {
        enter_layer(self);
        const long result = call ? answer(call, arguments) : answer_elsewhere(number, arguments);
        leave_layer(self);
        if (__builtin_expect(result != -EINTR && !has_signal_work(self), 1))
            return result;
        const enum delivery delivery = nsgx_deliver_signals(self);
        if (result != -EINTR || !call || (call->traits & NOT_RESTARTED) || delivery == DELIVERED_INTERRUPTING)
            return result;
    }
}
