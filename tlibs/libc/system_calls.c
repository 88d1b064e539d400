#include "tlibs/libc/system_calls.h"

#include "tlibs/libc/sync/wait.h"
#include "tlibs/libc/thread_block.h"
#include "trts/process_id.h"

#include <errno.h>
#include <sched.h>
#include <sgx_trts.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FUTEX_WAIT = 0,
    FUTEX_WAKE = 1,
    FUTEX_WAIT_BITSET = 9,
    FUTEX_PRIVATE = 128,
    FUTEX_REALTIME = 256
};
enum {
    NOBODY = 65534
};

static long futex(const volatile uint32_t *word, int operation, uint32_t value, const struct timespec *time) {
    int command = operation & ~(FUTEX_PRIVATE | FUTEX_REALTIME);
    if (command == FUTEX_WAKE) {
        nsgx_futex_wake(word, value);
        return 0;
    }
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
        return -ENOSYS;
    if (*word != value)
        return -EAGAIN;
    if (command == FUTEX_WAIT_BITSET) {
        struct deadline deadline = {operation & FUTEX_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, time};
        return -nsgx_wait_until(word, value, deadline);
    }
    return -nsgx_wait_for(word, value, time);
}

static long sleep_on(clockid_t clock, int flags, const struct timespec *time) {
    if (!time)
        return -EFAULT;
    const uint32_t never_changes = 0;
    int error;
    do {
        error = flags & TIMER_ABSTIME ? nsgx_wait_until(&never_changes, 0, (struct deadline){clock, time})
                                      : nsgx_wait_for(&never_changes, 0, time);
    } while (error == 0);
    return error == ETIMEDOUT ? 0 : -error;
}

static long list_processors(size_t size, unsigned char *set) {
    memset(set, 0, size);
    for (size_t processor = 0; processor < g_cpu_core_num && processor / 8 < size; processor++)
        set[processor / 8] |= 1 << processor % 8;
    return (long)size;
}

static long fill_random(unsigned char *buffer, size_t size) {
    return size == 0 || sgx_read_rand(buffer, size) == SGX_SUCCESS ? (long)size : -EIO;
}

long nsgx_local_system_call(long number, const long arguments[6]) {
    void *const *pointers = (void *const *)arguments;
    switch (number) {
    case SYS_futex:
        return futex(pointers[0], (int)arguments[1], (uint32_t)arguments[2], pointers[3]);
    case SYS_nanosleep:
        return sleep_on(CLOCK_MONOTONIC, 0, pointers[0]);
    case SYS_clock_nanosleep:
        return sleep_on((clockid_t)arguments[0], (int)arguments[1], pointers[2]);
    case SYS_sched_yield:
        nsgx_nap();
        return 0;
    case SYS_sched_getaffinity:
        return list_processors(arguments[1], pointers[2]);
    case SYS_getrandom:
        return fill_random(pointers[0], arguments[1]);
    case SYS_gettid:
        return this_thread()->musl.id;
    case SYS_getpid:
        return nsgx_process_id;
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
        return NOBODY;
    case SYS_rt_sigprocmask: /* no signal reaches an enclave thread */
        if (pointers[2])
            memset(pointers[2], 0, sizeof(uint64_t));
        return 0;
    default:
        return -ENOSYS;
    }
}

__attribute__((weak)) long nsgx_system_call(long number, const long arguments[6]) {
    return nsgx_local_system_call(number, arguments);
}

__attribute__((weak)) void nsgx_system_thread_start(uint64_t mask) {
    (void)mask;
}

__attribute__((weak)) void nsgx_system_thread_end(void) {}

__attribute__((weak)) bool nsgx_system_sleep(const volatile uint32_t *word, uint32_t expected,
                                             uint64_t nanoseconds) {
    return nsgx_futex_wait(word, expected, nanoseconds);
}

long nsgx_inline_system_call(long number, const long arguments[6]) {
    const int saved_errno = errno;
    const long result = nsgx_system_call(number, arguments);
    errno = saved_errno;
    return result;
}

/* The build turns nearly all of musl's `syscall` instructions into calls, and moves each function that had
 * one into this section, for the rest. This function is there too, so that the section and its bounds always
 * exist. */
extern const char __start_nsgx_libc_text[] __attribute__((visibility("hidden")));
extern const char __stop_nsgx_libc_text[] __attribute__((visibility("hidden")));

__attribute__((section("nsgx_libc_text"))) bool nsgx_libc_syscall(const void *address, long number,
                                                                  const long arguments[6], long *result) {
    if ((const char *)address < __start_nsgx_libc_text || (const char *)address >= __stop_nsgx_libc_text)
        return false;
    *result = nsgx_inline_system_call(number, arguments);
    return true;
}

/* musl makes each call that can block through this function, so those need no trap. */
long __syscall_cp(long number, long a, long b, long c, long d, long e, long f) {
    const long arguments[6] = {a, b, c, d, e, f};
    return nsgx_system_call(number, arguments);
}

long __syscall_ret(unsigned long result);

long syscall(long number, ...) {
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return __syscall_ret(nsgx_system_call(number, arguments));
}
