// Built without the stack protector and sanitizers: the children here have no thread state of their own.
#include "urts/keeper.hpp"

#include "abi/system.h"
#include "support/error.hpp"
#include "support/valgrind.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

namespace nsgx {
namespace {

constexpr size_t stack_size = 32 << 10;
constexpr size_t max_files = 4;
constexpr int first_file = 3;

/// At the bottom of the keeper's stacks, since the kernel writes to it when the keeper ends.
struct Launch {
    char *const *command;
    char *const *environment;
    int files[max_files];
    int file_count;
    pid_t app;
    void *program_stack;
    long error;
    int is_starting; ///< a futex
};

int run_program(void *argument) {
    Launch &launch = *static_cast<Launch *>(argument);
    launch.error = NSGX_SYSTEM(__NR_execve, launch.command[0], launch.command, launch.environment);
    return 127;
}

long arrange_files(const Launch &launch) {
    const int first_free = first_file + launch.file_count;
    long copies[max_files] = {};
    for (int index = 0; index < launch.file_count; index++)
        if ((copies[index] = NSGX_SYSTEM(__NR_fcntl, launch.files[index], F_DUPFD, first_free)) < 0)
            return copies[index];
    for (int index = 0; index < launch.file_count; index++)
        NSGX_SYSTEM(__NR_dup2, copies[index], first_file + index);
    NSGX_SYSTEM(__NR_close_range, 0, first_file - 1);
    return NSGX_SYSTEM(__NR_close_range, first_free, ~0U);
}

/// The app can write to the keeper's stack, and may later give up privileges that the keeper still has.
void give_up_system_calls() {
    const sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_wait4, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_futex, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_exit, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog program{std::size(rules), const_cast<sock_filter *>(rules)};
    NSGX_SYSTEM(__NR_prctl, PR_SET_NO_NEW_PRIVS, 1);
    NSGX_SYSTEM(__NR_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int keep(void *argument) {
    Launch &launch = *static_cast<Launch *>(argument);
    NSGX_SYSTEM(__NR_prctl, PR_SET_NAME, "nsgx-keeper");
    // Orphans come here, not to an app that is PID 1.
    NSGX_SYSTEM(__NR_prctl, PR_SET_CHILD_SUBREAPER, 1);
    // Out of Ctrl-C's reach. A new session would also be a new scheduling group, across which yielding fails.
    NSGX_SYSTEM(__NR_setpgid, 0, 0);
    // The app's CPUs, not those of the one thread that happened to come first.
    cpu_set_t cpus;
    if (const long size = NSGX_SYSTEM(__NR_sched_getaffinity, launch.app, sizeof cpus, &cpus); size > 0)
        NSGX_SYSTEM(__NR_sched_setaffinity, 0, size, &cpus);

    launch.error = arrange_files(launch);
    if (launch.error == 0 &&
        clone(run_program, launch.program_stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &launch) < 0)
        launch.error = -EAGAIN;
    NSGX_SYSTEM(__NR_close_range, 0, ~0U);
    NSGX_SYSTEM(__NR_chdir, "/");
    give_up_system_calls();

    __atomic_store_n(&launch.is_starting, 0, __ATOMIC_RELEASE);
    NSGX_SYSTEM(__NR_futex, &launch.is_starting, FUTEX_WAKE, 1);
    for (long result = 0; result >= 0 || result == -EINTR;)
        result = NSGX_SYSTEM(__NR_wait4, -1, nullptr, __WALL);
    return 0;
}

std::vector<char *> pointers_to(const std::vector<std::string> &strings) {
    std::vector<char *> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string &string : strings)
        pointers.push_back(const_cast<char *>(string.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

/// Valgrind knows no clone but those of threads, fork and vfork. So there the program is an ordinary child.
pid_t spawn_without_keeper(const Launch &launch) {
    std::vector<Descriptor> copies;
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    for (int index = 0; index < launch.file_count && error == 0; index++) {
        copies.emplace_back(fcntl(launch.files[index], F_DUPFD_CLOEXEC, first_file + launch.file_count));
        error = posix_spawn_file_actions_adddup2(&actions, copies.back().get(), first_file + index);
    }
    // Standard error stays, for a Valgrind that follows children.
    for (int standard = 0; standard < STDERR_FILENO && error == 0; standard++)
        error = posix_spawn_file_actions_addclose(&actions, standard);
    if (error == 0)
        error = posix_spawn_file_actions_addclosefrom_np(&actions, first_file + launch.file_count);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t child = 0;
    if (error == 0)
        error =
            posix_spawn(&child, launch.command[0], &actions, &attributes, launch.command, launch.environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    if (error != 0)
        fail_errno(SGX_ERROR_NO_DEVICE, std::string("start ") + launch.command[0]);
    return child;
}

} // namespace

HiddenChild::HiddenChild(int (*body)(void *), void *argument, const Mapping &stack, int *exit_word) {
    // Not pthread_sigmask, which would leave the C library's own signals open.
    uint64_t all = ~0UL, before = 0;
    NSGX_SYSTEM(__NR_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    int pidfd = -1;
    const int flags = CLONE_VM | CLONE_PIDFD | (exit_word ? CLONE_CHILD_CLEARTID : 0);
    const pid_t pid = clone(body, stack.data() + stack.size(), flags, argument, &pidfd, nullptr, exit_word);
    NSGX_SYSTEM(__NR_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof all);
    if (pid < 0)
        fail_errno(SGX_ERROR_NO_DEVICE, "start a process");
    pidfd_ = Descriptor(pidfd);
}

void HiddenChild::reap() {
    siginfo_t ending{};
    if (pidfd_)
        TEMP_FAILURE_RETRY(
            waitid(static_cast<idtype_t>(3) /* P_PIDFD */, pidfd_.get(), &ending, WEXITED | __WALL));
    pidfd_.reset();
}

Keeper::Keeper(const std::vector<std::string> &command, const std::vector<std::string> &environment,
               const std::vector<int> &files)
    : stacks_(Mapping::anonymous(2 * stack_size, "allocate a stack")) {
    if (files.size() > max_files)
        fail(SGX_ERROR_UNEXPECTED, "too many descriptors for {}", command.front());
    const std::vector<char *> arguments = pointers_to(command), variables = pointers_to(environment);
    Launch &launch = *new (stacks_.data()) Launch{arguments.data(),
                                                  variables.data(),
                                                  {},
                                                  static_cast<int>(files.size()),
                                                  getpid(),
                                                  stacks_.data() + stack_size,
                                                  0,
                                                  1};
    std::copy(files.begin(), files.end(), launch.files);

    if (valgrind::is_running()) {
        ordinary_child_ = spawn_without_keeper(launch);
        return;
    }
    child_ = HiddenChild(keep, &launch, stacks_, &launch.is_starting);
    while (__atomic_load_n(&launch.is_starting, __ATOMIC_ACQUIRE))
        NSGX_SYSTEM(__NR_futex, &launch.is_starting, FUTEX_WAIT, 1);
    if (launch.error < 0) {
        errno = static_cast<int>(-launch.error);
        fail_errno(SGX_ERROR_NO_DEVICE, "start " + command.front());
    }
}

Keeper::~Keeper() {
    if (ordinary_child_ != 0)
        TEMP_FAILURE_RETRY(waitpid(ordinary_child_, nullptr, 0));
}

} // namespace nsgx
