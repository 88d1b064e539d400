/* A process that has been given to an enclave: its end, its signals and its alarm. */
#include "urts/posix/internal.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#pragma GCC visibility push(default)
#include <nsgx_posix.h>
#pragma GCC visibility pop

#define LAST_SIGNAL 64
#define INTERRUPTING_SIGNAL 64
#define MOST_THREADS 16385
#define BIT(number) (1UL << ((number)-1))

static char *const *program_arguments;
static uint64_t inherited[2]; /* as NSGX_HOST_START gives it */
static uint64_t forwarded, ignored;
static uint64_t arrived;
static uint32_t bell; /* a futex: 1 if there is something for the waiter to see */
static int fatal_signal = SIGSEGV;
static pid_t threads[MOST_THREADS]; /* that serve each of the enclave's */

static __thread __attribute__((tls_model("initial-exec"))) volatile sig_atomic_t is_interrupted;

static void ring(void) {
    __atomic_store_n(&bell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &bell, FUTEX_WAKE_PRIVATE, 1);
}

static void note_arrival(int number) {
    const int saved_errno = errno;
    __atomic_or_fetch(&arrived, BIT(number), __ATOMIC_SEQ_CST);
    ring();
    errno = saved_errno;
}

static void interrupt_call(int number) {
    (void)number;
    is_interrupted = 1;
}

int nsgx_posix_take_interrupt(void) {
    return __atomic_exchange_n(&is_interrupted, 0, __ATOMIC_RELAXED);
}

static void set_handler(int number, void (*handler)(int), int flags) {
    const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaction(number, &action, NULL);
}

static void unblock(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

void nsgx_posix_give_process(char *const *arguments) {
    program_arguments = arguments;
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            ignored |= BIT(number);
    }
    inherited[0] = ignored;
    inherited[1] = umask(0077);
    umask((mode_t)inherited[1]);
    set_handler(SIGPIPE, SIG_IGN, 0);
    set_handler(INTERRUPTING_SIGNAL, interrupt_call, 0);
    unblock(INTERRUPTING_SIGNAL);

    /* Or a descriptor of libsgx_urts would pass for a stream. Each is open for the wrong use, as good as
     * closed. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

char *const *nsgx_posix_arguments(void) {
    return program_arguments;
}

void nsgx_posix_note_thread(size_t index) {
    static __thread pid_t own_id;
    if (!program_arguments || index >= MOST_THREADS)
        return;
    own_id = own_id ? own_id : gettid();
    if (__atomic_load_n(&threads[index], __ATOMIC_RELAXED) != own_id)
        __atomic_store_n(&threads[index], own_id, __ATOMIC_RELAXED);
}

/* The number stays taken. Standard error stays open too, for the log. */
long nsgx_posix_close_stream(int descriptor) {
    if (!program_arguments || descriptor == STDERR_FILENO || descriptor < 0)
        return descriptor < 0 ? -EBADF : 0;
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, descriptor);
        close(nothing);
    }
    return 0;
}

/* Returns only if the signal stops the process. A core of the launcher would say nothing of the program. */
static void take_default_action(int number) {
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    struct sigaction before;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    const bool is_changed = sigaction(number, &by_default, &before) == 0;
    unblock(number);
    raise(number);
    if (is_changed)
        sigaction(number, &before, NULL);
}

void nsgx_posix_end_after_crash(void) {
    take_default_action(fatal_signal);
    _exit(128 + fatal_signal);
}

static void set_dispositions(uint64_t to_forward, uint64_t to_ignore) {
    const uint64_t changed = ((forwarded ^ to_forward) | (ignored ^ to_ignore)) & NSGX_POSIX_FORWARDABLE;
    forwarded = to_forward;
    ignored = to_ignore;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (changed & BIT(number))
            set_handler(number,
                        forwarded & BIT(number) ? note_arrival
                        : ignored & BIT(number) ? SIG_IGN
                                                : SIG_DFL,
                        SA_RESTART);
}

static long await_signal(long milliseconds) {
    const struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    if (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) == 0)
        syscall(SYS_futex, &bell, FUTEX_WAIT_PRIVATE, 0, milliseconds ? &timeout : NULL);
    __atomic_store_n(&bell, 0, __ATOMIC_SEQ_CST);
    const int number = __builtin_ffsl((long)__atomic_load_n(&arrived, __ATOMIC_SEQ_CST));
    if (number != 0)
        __atomic_and_fetch(&arrived, ~BIT(number), __ATOMIC_SEQ_CST);
    return number;
}

/* Through exit() only for the statistics that libsgx_urts prints then: other threads are still in calls. */
static __attribute__((noreturn)) void end_process(int status) {
    if (secure_getenv("NSGX_STATS"))
        exit(status);
    _exit(status);
}

long nsgx_posix_serve_process(enum nsgx_host_call call, const long arguments[6]) {
    const long first = arguments[0];
    if (!program_arguments)
        return -EPERM;
    switch (call) {
    case NSGX_HOST_START:

        __builtin_memcpy((void *)first, inherited, sizeof inherited);
        return 0;
    case NSGX_HOST_UMASK:
        umask((mode_t)first);
        return 0;
    case NSGX_HOST_EXIT:
        end_process((int)first);
    case NSGX_HOST_DEFAULT_ACTION:
        take_default_action((int)first);
        return 0;
    case NSGX_HOST_CRASHING:
        fatal_signal = (int)first;
        return 0;
    case NSGX_HOST_DISPOSITIONS:
        set_dispositions(first, arguments[1]);
        return 0;
    case NSGX_HOST_AWAIT_SIGNAL:
        return await_signal(first);
    case NSGX_HOST_END_AWAITING:
        ring();
        return 0;
    case NSGX_HOST_INTERRUPT:
        return (size_t)first >= MOST_THREADS
                   ? -EINVAL
                   : kernel_result(tgkill(getpid(), threads[first], INTERRUPTING_SIGNAL));
    default:
        return kernel_result(syscall(call == NSGX_HOST_ALARM_SET ? SYS_setitimer : SYS_getitimer, first,
                                     arguments[1], arguments[2]));
    }
}
