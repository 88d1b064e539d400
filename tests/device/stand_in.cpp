// stand_in [--refuse CALL] COMMAND...: runs the command in `device` mode, with ptrace in the place of the
// NestedSGX driver and its monitor. The enclave really runs, on the thread that entered. As at VMPL0, none of
// its system calls reaches Linux, signals wait until it has left, and nothing handles its faults.
//
// It ends with the command's status, with 1 if no enclave was entered, or with 77 if ptrace is not allowed
// here.
#include "driver_model.hpp"
#include "support/scratch.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>

namespace {

constexpr int skipped = 77;

/// Only the driver's requests stop a thread that is outside.
bool trace_driver_requests() {
    const sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xff00),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, DriverModel::ioctl_type << 8, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog program{std::size(rules), const_cast<sock_filter *>(rules)};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

/// The command and all that it starts are killed when this process ends. Negative if it cannot be traced.
pid_t start_traced(char **command) {
    int gate[2];
    const pid_t child = pipe(gate) == 0 ? fork() : -1;
    if (char go = 0; child == 0) {
        close(gate[1]);
        if (read(gate[0], &go, 1) != 1)
            _exit(1);
        close(gate[0]);
        if (trace_driver_requests())
            execvp(command[0], command);
        std::perror(command[0]);
        _exit(127);
    }
    constexpr long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                             PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;
    return child > 0 && ptrace(PTRACE_SEIZE, child, nullptr, options) == 0 && write(gate[1], "", 1) == 1
               ? child
               : -1;
}

class Tracer {
public:
    explicit Tracer(DriverModel &driver) : driver_(driver) {}

    /// Returns the command's status, as a shell gives it.
    int run(pid_t command) {
        for (int status = 0;;) {
            const pid_t thread = waitpid(-1, &status, __WALL);
            if (thread < 0)
                throw std::runtime_error("the command was lost");
            if (WIFSTOPPED(status)) {
                serve(thread, WSTOPSIG(status), status >> 16);
                continue;
            }
            if (thread == command)
                return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            driver_.forget(thread);
            held_back_.erase(thread);
        }
    }

private:
    void serve(pid_t thread, int signal, int event) {
        int delivered = 0;
        try {
            if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
                ptrace(PTRACE_LISTEN, thread, nullptr, nullptr);
                return;
            }
            if (event == PTRACE_EVENT_SECCOMP || signal == (SIGTRAP | 0x80))
                cross(thread);
            else if (event == 0 && driver_.is_inside(thread))
                hold_back(thread, signal);
            else if (event == 0)
                delivered = signal;
        } catch (const Gone &) {
            return;
        }
        ptrace(driver_.is_inside(thread) ? PTRACE_SYSEMU : PTRACE_CONT, thread, nullptr, long{delivered});
    }

    void cross(pid_t thread) {
        user_regs_struct registers{};
        if (ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0)
            throw Gone();
        if (driver_.is_inside(thread)) {
            driver_.leave(thread, registers);
            for (const int signal : std::exchange(held_back_[thread], {}))
                syscall(SYS_tkill, thread, signal);
        } else if (!driver_.serve_ioctl(thread, registers)) {
            return;
        }
        ptrace(PTRACE_SETREGS, thread, nullptr, &registers);
    }

    void hold_back(pid_t thread, int signal) {
        siginfo_t cause{};
        ptrace(PTRACE_GETSIGINFO, thread, nullptr, &cause);
        if (cause.si_code > 0 && std::set{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP}.contains(signal))
            throw Violation(std::string("the enclave faulted: ") + strsignal(signal));
        held_back_[thread].insert(signal);
    }

    DriverModel &driver_;
    std::map<pid_t, std::set<int>> held_back_;
};

} // namespace

int main(int argc, char **argv) {
    const bool refuses = argc > 3 && std::strcmp(argv[1], "--refuse") == 0;
    if (argc < 2) {
        std::fputs("usage: stand_in [--refuse CALL] COMMAND...\n", stderr);
        return 2;
    }
    try {
        const test::Scratch folder;
        const std::string device = std::filesystem::canonical(folder.path()) / "vmpl_sgx_driver";
        test::write_file(device, "");
        const test::Variable path("NSGX_DEVICE", device), mode("NSGX_MODE", "device"),
            tests("NSGX_TEST_MODE", "device"), state("NSGX_STATE_DIR", folder / "state");
        const pid_t command = start_traced(argv + (refuses ? 3 : 1));
        if (command < 0) {
            std::perror("stand-in: skipped, for it cannot trace the command");
            return skipped;
        }
        DriverModel driver(device, refuses ? std::stoul(argv[2]) : 0);
        const int status = Tracer(driver).run(command);
        std::fprintf(stderr, "stand-in: status %d, %s\n", status, driver.summary().c_str());
        return status != 0 ? status : driver.entry_count() == 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "stand-in: %s\n", error.what());
        return 1;
    }
}
