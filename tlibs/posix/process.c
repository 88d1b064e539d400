/* The process that a program sees: its start and end, and what it is told about itself and the machine. */
#include "tlibs/posix/process.h"
#include "tlibs/hot/hot.h"

#include "tlibs/posix/calls.h"
#include "tlibs/posix/clock.h"
#include "tlibs/posix/descriptors.h"
#include "tlibs/posix/environment.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/places.h"
#include "tlibs/posix/regions.h"
#include "tlibs/posix/signals.h"
#include "tlibs/pthread/stack.h"
#include "trts/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#define NOBODY 65534
#define USUAL_STACK_SIZE (8UL << 20)

static char **arguments;
static size_t argument_count;
static mode_t creation_mask = 022;

bool nsgx_is_program(void) {
    return arguments != NULL;
}

char **nsgx_posix_start_program(int *count) {
    if (!arguments) {
        uint64_t inherited[2] = {0, creation_mask};
        HOST(START, inherited);
        nsgx_start_signals(inherited[0] & (NSGX_POSIX_FORWARDABLE | SIGNAL_BIT(SIGPIPE)));
        creation_mask = inherited[1] & 0777;
        nsgx_start_usage_clock();
        nsgx_fill_environment();
        arguments = nsgx_host_strings(NSGX_POSIX_ARGUMENTS, 1, &argument_count);
        /* Programs take argv[0] for granted. */
        if (argument_count == 0)
            arguments[argument_count++] = program_invocation_name;
        const char *slash = strrchr(arguments[0], '/');
        program_invocation_name = arguments[0];
        program_invocation_short_name = slash ? (char *)slash + 1 : arguments[0];
    }
    *count = (int)argument_count;
    return arguments;
}

static void finish(void) {
    enter_layer(nsgx_posix_thread());
    nsgx_write_back_mappings();
    nsgx_finish_places();
    nsgx_batch_settle_all();
}

/* The host may ignore the request, but the program does not go on. */
static __attribute__((noreturn)) void end_enclave(const char *format, int number) {
    char cause[80];
    snprintf(cause, sizeof cause, format, number);
    nsgx_abort(cause);
}

void nsgx_posix_exit(int status) {
    finish();
    if (nsgx_is_program())
        HOST(EXIT, status & 0xff);
    end_enclave("exit(%d) was called", status);
}

void nsgx_take_default_action(int number) {
    const bool only_stops = number >= SIGSTOP && number <= SIGTTOU;
    if (!only_stops)
        finish();
    enter_layer(nsgx_posix_thread());
    if (nsgx_is_program())
        HOST(DEFAULT_ACTION, number);
    leave_layer(nsgx_posix_thread());
    if (!only_stops)
        end_enclave("signal %d was not handled", number);
}

/* It ends as a crash, so that a debug enclave shows where it was. */
void abort(void) {
    struct posix_thread *self = nsgx_posix_thread();
    if (self->depth == 0) {
        nsgx_run_handler(self, &(siginfo_t){.si_signo = SIGABRT, .si_code = SI_TKILL}, &(ucontext_t){0});
        finish();
        if (nsgx_is_program())
            HOST(CRASHING, SIGABRT);
    }
    nsgx_abort("abort() was called");
}

mode_t nsgx_apply_umask(mode_t mode) {
    return mode & 01777 & ~creation_mask;
}

/* The host needs it for the files of Unix sockets. */
static long set_umask(mode_t mask) {
    if (nsgx_is_program())
        HOST(UMASK, mask & 0777);
    return __atomic_exchange_n(&creation_mask, mask & 0777, __ATOMIC_RELAXED);
}

void nsgx_adopt_owner(struct stat *status) {
    status->st_uid = status->st_gid = NOBODY;
}

long nsgx_keep_owner(uid_t user, gid_t group) {
    return (user == NOBODY || user == (uid_t)-1) && (group == NOBODY || group == (gid_t)-1) ? 0 : -EPERM;
}

/* Only that on descriptors can be lowered. For the others, asking succeeds and changes nothing. */
static long exchange_limit(pid_t process, unsigned resource, const struct rlimit *next, struct rlimit *old) {
    if (process > 1 || resource >= RLIMIT_NLIMITS)
        return process > 1 ? -ESRCH : -EINVAL;
    const rlim_t limit = resource == RLIMIT_NOFILE  ? MOST_DESCRIPTORS
                         : resource == RLIMIT_STACK ? (nsgx_default_stack_size ?: USUAL_STACK_SIZE)
                         : resource == RLIMIT_CORE  ? 0
                                                    : RLIM_INFINITY;
    if (next && next->rlim_cur > limit)
        return -EPERM;
    const rlim_t before = resource == RLIMIT_NOFILE ? nsgx_descriptor_limit : limit;
    if (next && resource == RLIMIT_NOFILE)
        nsgx_descriptor_limit = next->rlim_cur;
    if (old)
        *old = (struct rlimit){before, limit};
    return 0;
}

static long get_limit(unsigned resource, struct rlimit *limit) {
    return exchange_limit(0, resource, NULL, limit);
}

static long set_limit(unsigned resource, const struct rlimit *limit) {
    return exchange_limit(0, resource, limit, NULL);
}

static long name_system(struct utsname *name) {
    if (name)
        *name = (struct utsname){"Linux", "enclave", "5.15.0", "NestedSGX", "x86_64", ""};
    return name ? 0 : -EFAULT;
}

static long describe_system(struct sysinfo *system) {
    struct timespec now;
    const long result = system ? nsgx_posix_clock(CLOCK_MONOTONIC, &now) : -EFAULT;
    if (result < 0)
        return result;
    /* The kernel's structure is shorter than the library's. */
    memset(system, 0, offsetof(struct sysinfo, __reserved));
    system->uptime = now.tv_sec;
    system->totalram = system->freeram = get_heap_size();
    system->procs = 1;
    system->mem_unit = 1;
    return 0;
}

static long control_thread(int option, char *name) {
    struct posix_thread *self = nsgx_posix_thread();
    if (option != PR_SET_NAME && option != PR_GET_NAME)
        return nsgx_unsupported("prctl option", option, EINVAL);
    if (name && option == PR_SET_NAME)
        strncpy(self->name, name, sizeof self->name - 1);
    else if (name)
        memcpy(name, self->name, sizeof self->name);
    return name ? 0 : -EFAULT;
}

/* For the parent, the group and the session, which all lie outside, and for the list of further groups. */
static long give_zero(void) {
    return 0;
}

static long find_no_child(void) {
    return -ECHILD;
}

const struct system_call nsgx_process_calls[] = {
    CALL(exit_group, nsgx_posix_exit, 0), CALL(umask, set_umask, 0),      CALL(prlimit64, exchange_limit, 0),
    CALL(getrlimit, get_limit, 0),        CALL(setrlimit, set_limit, 0),  CALL(uname, name_system, 0),
    CALL(sysinfo, describe_system, 0),    CALL(prctl, control_thread, 0), CALL(getppid, give_zero, 0),
    CALL(getpgid, give_zero, 0),          CALL(getsid, give_zero, 0),     CALL(getgroups, give_zero, 0),
    CALL(wait4, find_no_child, 0),        CALL(waitid, find_no_child, 0), END_OF_CALLS,
};
