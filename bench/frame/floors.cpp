#include "floors.hpp"

#include "frame.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <stdexcept>

namespace {

struct Table {
    std::atomic<uint32_t> turn;
    alignas(128) double result;
};

void pass(Table &table, uint32_t turn, Waiting waiting) {
    table.turn.store(turn, std::memory_order_release);
    if (waiting == Waiting::sleeping)
        syscall(SYS_futex, &table.turn, FUTEX_WAKE, 1);
}

void await(Table &table, uint32_t turn, Waiting waiting) {
    while (table.turn.load(std::memory_order_acquire) != turn) {
        if (waiting == Waiting::spinning)
            __builtin_ia32_pause();
        else if (waiting == Waiting::yielding)
            sched_yield();
        else
            syscall(SYS_futex, &table.turn, FUTEX_WAIT, turn - 1, nullptr);
    }
}

pid_t start_on_cpu(int cpu, const std::function<void()> &body) {
    std::fflush(nullptr);
    const pid_t child = fork();
    bench::require(child >= 0, "cannot fork");
    if (child != 0)
        return child;
    try {
        cpu_set_t only{};
        CPU_SET(cpu, &only);
        bench::require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && sched_setaffinity(0, sizeof only, &only) == 0,
                       "cannot pin");
        body();
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        _exit(1);
    }
    _exit(0);
}

void finish(pid_t child) {
    int status = 0;
    bench::require(waitpid(child, &status, 0) == child && status == 0, "a child process failed");
}

} // namespace

std::vector<int> usable_cpus() {
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    std::vector<int> cpus;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &set))
            cpus.push_back(cpu);
    return cpus;
}

void on_one_cpu(int cpu, const std::function<void()> &body) {
    finish(start_on_cpu(cpu, body));
}

double round_trip_floor(Waiting waiting, size_t count) {
    // On a busy machine, such as one that runs tests, each spin can last a whole time slice.
    if (bench::is_quick())
        count = 1;
    void *page = mmap(nullptr, sizeof(Table), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bench::require(page != MAP_FAILED, "cannot map a page");
    Table &table = *new (page) Table{};

    const std::vector<int> cpus = usable_cpus();
    const pid_t echo = start_on_cpu(waiting == Waiting::spinning ? cpus.back() : cpus.front(), [&] {
        for (uint32_t turn = 1; turn < 2 * count; turn += 2) {
            await(table, turn, waiting);
            pass(table, turn + 1, waiting);
        }
    });
    on_one_cpu(cpus.front(), [&] {
        uint32_t turn = 0;
        table.result = bench::median_cycles(count, [&] {
            pass(table, ++turn, waiting);
            await(table, ++turn, waiting);
        });
    });
    finish(echo);
    const double result = table.result;
    munmap(page, sizeof(Table));
    return result;
}

double fault_floor(size_t count) {
    struct sigaction skip {};
    struct sigaction before {};
    skip.sa_flags = SA_SIGINFO;
    skip.sa_sigaction = [](int, siginfo_t *, void *context) {
        static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_RIP] += 2;
    };
    sigaction(SIGILL, &skip, &before);
    const double cycles = bench::median_cycles(count, [] { __asm__ volatile("ud2"); });
    sigaction(SIGILL, &before, nullptr);
    return cycles;
}
