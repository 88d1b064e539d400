// Edge calls, exceptions, keys and creation, through Intel's interface alone.
#include "buffers.hpp"
#include "calls_u.h"
#include "floors.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <latch>
#include <thread>

using bench::compare;
using bench::Enclaves;
using bench::require;
using bench::scaled;
using bench::Side;
using bench::Target;

namespace {

std::vector<double> ocall_intervals;
uint64_t last_ocall = 0;

double ocall_cycles(sgx_enclave_id_t enclave, size_t count) {
    ocall_intervals.clear();
    size_t done = 0;
    last_ocall = bench::ticks();
    require(repeat_empty_ocall(enclave, &done, count), "an ECALL");
    require(done == count && ocall_intervals.size() == count, "OCALLs are missing");
    return bench::median(ocall_intervals);
}

void compare_empty_calls(const Enclaves &enclaves, Waiting waiting) {
    const bool spins = waiting == Waiting::spinning;
    const size_t count = scaled(spins ? 10000 : 1000);
    bench::Comparison comparison = {.name = "empty ECALL", .unit = "cycles", .seconds = 0.3};
    (spins ? comparison.most_over : comparison.most_times) = spins ? 400 : 1.25;
    compare(comparison, enclaves.sides("floor"), [&](const Side &side) {
        if (side.is_baseline)
            return round_trip_floor(waiting, count);
        return bench::median_cycles(count, [&] { require(empty_ecall(side.enclave), "an ECALL"); });
    });
    comparison.name = "empty OCALL";
    compare(comparison, enclaves.sides("floor"), [&](const Side &side) {
        return side.is_baseline ? round_trip_floor(waiting, count) : ocall_cycles(side.enclave, count);
    });
}

/// Elapsed cycles for each call, while that many threads call for a while.
double crowd_cycles(sgx_enclave_id_t enclave, int callers, useconds_t duration) {
    std::atomic<bool> stop = false, failed = false;
    std::atomic<uint64_t> calls = 0;
    std::latch ready(callers + 1);
    std::vector<std::jthread> threads(callers);
    for (std::jthread &thread : threads)
        thread = std::jthread([&] {
            ready.arrive_and_wait();
            uint64_t done = 0;
            do {
                uint64_t next = 0;
                if (successor(enclave, &next, done) != SGX_SUCCESS || next != ++done)
                    failed = stop = true;
            } while (!stop);
            calls += done;
        });
    const uint64_t start = bench::ticks();
    ready.count_down();
    usleep(duration);
    stop = true;
    threads.clear();
    require(!failed, "an ECALL failed");
    return static_cast<double>(bench::ticks() - start) / static_cast<double>(calls);
}

void compare_crowds(const Enclaves &enclaves, const std::string &where, const char *floor) {
    bench::heading("Callers at once, " + where + ": elapsed time for each call");
    for (const int callers : {1, 2, 8, 64})
        compare({.name = std::to_string(callers), .unit = "cycles", .rounds = 5, .most_times = 1},
                enclaves.sides(floor), [&](const Side &side) {
                    return side.is_baseline
                               ? round_trip_floor(Waiting::sleeping, scaled(300))
                               : crowd_cycles(side.enclave, callers, scaled(20000 + 300 * callers));
                });
}

double seconds_each(decltype(repeat_fault) repeat, const Side &side, size_t count) {
    size_t done = 0;
    const double seconds =
        bench::seconds_of([&] { require(repeat(side.enclave, &done, count), "an ECALL"); });
    require(done == count, "a result in the enclave was wrong");
    return seconds / static_cast<double>(count);
}

void compare_faults() {
    const Enclaves enclaves(ENCLAVE_SMALL);
    bench::heading("Exceptions");
    const size_t count = scaled(500);
    const auto cycles_each = [&](decltype(repeat_fault) repeat, const Side &side) {
        return bench::median_cycles(1, [&] { seconds_each(repeat, side, count); }) / count;
    };
    compare({.name = "#DE, handled and resumed", .unit = "cycles"}, enclaves.sides(),
            [&](const Side &side) { return cycles_each(repeat_divide_error, side); });
    compare({.name = "#UD, handled and resumed", .unit = "cycles", .seconds = 0.3, .most_times = 1.3},
            enclaves.sides("floor"), [&](const Side &side) {
                return side.is_baseline ? fault_floor(count) : cycles_each(repeat_fault, side);
            });
}

void compare_keys(const Enclaves &enclaves, const std::string &where) {
    bench::heading("Keys and reports, " + where);
    const auto time = [&](const char *name, decltype(repeat_fault) repeat, std::optional<Target> target) {
        compare({.name = name, .unit = "us", .target = target}, enclaves.sides(),
                [&](const Side &side) { return 1e6 * seconds_each(repeat, side, scaled(300)); });
    };
    time("sgx_get_key", repeat_get_key, Target{Target::at_most, 2});
    time("sgx_create_report", repeat_create_report, Target{Target::at_most, 15});
    time("sgx_verify_report", repeat_verify_report, {});

    // After a pause, everything that takes part has gone to sleep.
    compare({.name = "an ECALL that makes one report, after 1 ms of rest", .unit = "us"}, enclaves.sides(),
            [&](const Side &side) {
                usleep(1000);
                return 1e6 * seconds_each(repeat_create_report, side, 1);
            });
}

void compare_creation() {
    bench::heading("Creation and destruction, with 256 KiB stacks");
    const auto milliseconds = [](const char *path, const Side &side) {
        return 1000 * bench::seconds_of(
                          [&] { require(sgx_destroy_enclave(bench::create(path, side)), "destruction"); });
    };
    const Side first = bench::modes().front();
    const double cold = milliseconds(ENCLAVE_SMALL, first);
    bench::row("a process's first enclave", first.name, {cold, cold, cold}, "ms");

    const auto time = [&](const char *name, const char *path, double limit) {
        compare({.name = name,
                 .unit = "ms",
                 .seconds = 0.3,
                 .rounds = 3,
                 .target = Target{Target::at_most, limit}},
                bench::modes(), [&](const Side &side) { return milliseconds(path, side); });
    };
    time("1 MiB heap, 1 TCS", ENCLAVE_SMALL, 4);
    time("1 MiB heap, 10 TCS", ENCLAVE_TEN_THREADS, 4);
    time("256 MiB heap, 1 TCS", ENCLAVE_LARGE_HEAP, 25);
}

void compare_on_all_cpus() {
    const Enclaves enclaves(ENCLAVE_CROWD);
    if (usable_cpus().size() > 1) {
        bench::heading("One caller, with a CPU to spare; the floor is a spinning round trip");
        compare_empty_calls(enclaves, Waiting::spinning);
    }
    compare_keys(enclaves, "on all CPUs");
    compare_crowds(enclaves, "on all CPUs", "futex");
    compare_buffers(enclaves);
}

void compare_on_one_cpu() {
    const Enclaves enclaves(ENCLAVE_CROWD);
    bench::heading("One caller, on one CPU; the floor is a yielding round trip");
    compare_empty_calls(enclaves, Waiting::yielding);
    compare_keys(enclaves, "on one CPU");
    compare_crowds(enclaves, "on one CPU", nullptr);

    const std::jthread busy([](const std::stop_token &token) {
        while (!token.stop_requested())
            continue;
    });
    compare_crowds(enclaves, "on one CPU beside a busy loop", nullptr);
}

/// Intel's SDK puts an OCALL's buffers on the app's stack.
void allow_large_stack() {
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = std::max<rlim_t>(limit.rlim_cur, 64 << 20);
    require(setrlimit(RLIMIT_STACK, &limit) == 0, "the hard limit on the stack is below 64 MiB");
}

} // namespace

void empty_ocall() {
    const uint64_t now = bench::ticks();
    ocall_intervals.push_back(static_cast<double>(now - last_ocall));
    last_ocall = now;
}

void bench::run() {
    if (is_peer())
        allow_large_stack();
    compare_creation();
    compare_on_all_cpus();
    on_one_cpu(usable_cpus().back(), compare_on_one_cpu);
    // Intel's simulator hands an enclave only #PF and #DE, and lets any other fault end the process.
    try {
        on_one_cpu(usable_cpus().back(), compare_faults);
    } catch (const std::exception &) {
        if (!is_peer())
            throw;
        std::fputs("(this SDK did not survive a #UD in the enclave) ", stderr);
    }
}
