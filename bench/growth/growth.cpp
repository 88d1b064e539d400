// Time and memory at ten times the usual size, and what a large or idle enclave uses.
#include "compare.hpp"
#include "growth_u.h"
#include "usage.hpp"

#include <sgx_edger8r.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <latch>
#include <thread>

using bench::require;
using bench::scaled;
using bench::Side;
using bench::Target;

namespace {

struct Cost {
    double seconds, mebibytes;
};

/// `work` takes the factor of its size: 1 or 10.
void compare_sizes(const std::string &name, const std::function<Cost(size_t)> &work) {
    std::vector<double> memory[2];
    bench::compare({.name = name, .unit = "ms", .seconds = 0.4, .rounds = 5, .most_times = 10},
                   {{"usual", true}, {"tenfold"}}, [&](const Side &side) {
                       const Cost cost = work(side.is_baseline ? 1 : 10);
                       memory[!side.is_baseline].push_back(cost.mebibytes);
                       return 1000 * cost.seconds;
                   });
    const bench::Estimate usual = bench::estimate(memory[0]);
    bench::row(name, "usual", usual, "MiB");
    bench::row(name, "tenfold", bench::estimate(memory[1]), "MiB", Target{Target::at_most, 10 * usual.value});
}

/// Creation, `use` and destruction; and what cell and monitor hold before the last.
Cost life(const char *path, const std::function<void(sgx_enclave_id_t)> &use) {
    sgx_enclave_id_t enclave = 0;
    const double seconds = bench::seconds_of([&] { use(enclave = bench::create(path, {"isolated"})); });
    const double mebibytes = resident_mebibytes();
    return {seconds + bench::seconds_of([&] { require(sgx_destroy_enclave(enclave), "destruction"); }),
            mebibytes};
}

std::optional<std::latch> gathering;

Cost gather_threads(size_t factor) {
    return life(factor == 1 ? ENCLAVE_THREADS : ENCLAVE_THREADS_TENFOLD, [&](sgx_enclave_id_t enclave) {
        std::atomic<bool> failed = false;
        std::vector<std::jthread> threads(10 * factor);
        gathering.emplace(threads.size());
        for (std::jthread &thread : threads)
            thread = std::jthread([&] {
                if (gather(enclave) != SGX_SUCCESS) {
                    failed = true;
                    gathering->count_down();
                }
            });
        threads.clear();
        require(!failed, "a thread could not enter");
    });
}

void fill(sgx_enclave_id_t enclave, size_t count, size_t size) {
    uint64_t sum = 0;
    require(keep_rows(enclave, &sum, count, size), "an ECALL");
    require(sum == count * (count + 1) / 2, "rows are missing");
}

Cost fill_heap(size_t factor, size_t count, size_t size) {
    return life(factor == 1 ? ENCLAVE_HEAP : ENCLAVE_HEAP_TENFOLD,
                [&](sgx_enclave_id_t enclave) { fill(enclave, factor * scaled(count), size); });
}

Cost call_every_function(size_t factor) {
    return life(factor == 1 ? ENCLAVE_FUNCTIONS : ENCLAVE_FUNCTIONS_TENFOLD, [&](sgx_enclave_id_t enclave) {
        const size_t count = 30 * factor;
        for (size_t number = 1; number <= count; number++)
            require(sgx_ecall(enclave, static_cast<int>(number), nullptr, nullptr), "an ECALL");
        uint64_t total = 0;
        require(sgx_ecall(enclave, 0, nullptr, &total), "an ECALL");
        require(total == count * (count + 1) / 2, "a call went to the wrong function");
    });
}

Cost generate_edges(size_t factor) {
    const std::string folder = getenv("NSGX_STATE_DIR"), edl = folder + "/many.edl";
    FILE *file = std::fopen(edl.c_str(), "w");
    require(file != nullptr, "cannot write an EDL file");
    std::fputs("enclave { trusted {\n", file);
    for (size_t number = 0; number < factor * scaled(400); number++)
        std::fprintf(file,
                     "public int call_%zu([in, string] const char *text, [out, count=count] int *numbers, "
                     "size_t count);\n",
                     number);
    std::fputs("}; };\n", file);
    require(std::fclose(file) == 0, "cannot write an EDL file");

    const char *words[] = {EDGER8R,           edl.c_str(),    "--trusted-dir", folder.c_str(),
                           "--untrusted-dir", folder.c_str(), nullptr};
    rusage used{};
    const double seconds = bench::seconds_of([&] {
        pid_t tool = 0;
        int status = -1;
        require(posix_spawn(&tool, EDGER8R, nullptr, nullptr, const_cast<char **>(words), environ) == 0 &&
                    wait4(tool, &status, 0, &used) == tool && status == 0,
                "sgx_edger8r failed");
    });
    return {seconds, static_cast<double>(used.ru_maxrss) / 1024};
}

void measure_huge_and_idle() {
    bench::heading("A 4 GiB heap");
    sgx_enclave_id_t enclave = 0;
    const double seconds =
        bench::seconds_of([&] { fill(enclave = bench::create(ENCLAVE_HUGE, {"isolated"}), 1, 16); });
    bench::row("creation and a first ECALL", 1000 * seconds, "ms", Target{Target::at_most, 300});
    bench::row("resident in cell and monitor", resident_mebibytes(), "MiB", Target{Target::at_most, 32});

    usleep(20000);
    const double before = processor_microseconds();
    usleep(scaled(900000));
    bench::row("their CPU time while idle for 0.9 s", processor_microseconds() - before, "us",
               Target{Target::at_most, 0});
    require(sgx_destroy_enclave(enclave), "destruction");
}

} // namespace

void await_the_others() {
    gathering->arrive_and_wait();
}

void bench::run() {
    measure_huge_and_idle();
    heading("From creation to destruction, at the usual size and at ten times that");
    compare_sizes("10 threads inside at once", gather_threads);
    compare_sizes("24 MiB of heap, filled", [](size_t factor) { return fill_heap(factor, 24, 1 << 20); });
    compare_sizes("100,000 rows of 100 bytes", [](size_t factor) { return fill_heap(factor, 100000, 100); });
    compare_sizes("30 EDL functions, each called", call_every_function);
    compare_sizes("sgx_edger8r on 400 functions", generate_edges);
}
