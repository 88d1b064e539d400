// The enclave's string functions and heap, as multiples of the time that glibc takes for the same work.
#include "floors.hpp"
#include "frame.hpp"
#include "workloads.h"
#include "workloads_u.h"

#include <algorithm>
#include <thread>

namespace {

struct Job {
    workload kind;
    size_t size;
    size_t count;
    unsigned threads = 1;
};

double seconds_in_threads(unsigned count, const std::function<void()> &work) {
    return bench::seconds_of([&] {
        std::vector<std::jthread> others(count - 1);
        for (std::jthread &other : others)
            other = std::jthread(work);
        work();
    });
}

/// The best of many short tries for each, taken in turn so that both meet the same noise.
double ratio_to_glibc(sgx_enclave_id_t enclave, const Job &job) {
    const size_t count = std::max<size_t>(bench::scaled(job.count), 1);
    double inside = 1e9, outside = 1e9;
    for (size_t round = 0; round <= bench::scaled(30); round++) {
        inside =
            std::min(inside, seconds_in_threads(job.threads, [&] {
                         bench::require(ecall_run_workload(enclave, job.kind, job.size, count), "a workload");
                     }));
        outside = std::min(outside,
                           seconds_in_threads(job.threads, [&] { run_workload(job.kind, job.size, count); }));
    }
    return inside / outside;
}

void measure_strings(sgx_enclave_id_t enclave) {
    const std::pair<workload, const char *> functions[] = {
        {WORK_MEMCPY, "memcpy"},   {WORK_MEMMOVE, "memmove"}, {WORK_MEMSET, "memset"},
        {WORK_MEMCMP, "memcmp"},   {WORK_MEMCHR, "memchr"},   {WORK_STRLEN, "strlen"},
        {WORK_STRCHR, "strchr"},   {WORK_STRRCHR, "strrchr"}, {WORK_STRCMP, "strcmp"},
        {WORK_STRNCMP, "strncmp"}, {WORK_STRCPY, "strcpy"},   {WORK_STRSTR, "strstr"},
        {WORK_STRCSPN, "strcspn"}};
    bench::heading("String functions: the worst of 7, 24, 100, 1,000, 16,384 and 1,048,576 bytes");
    for (const auto &[kind, name] : functions) {
        double worst = 0;
        for (const size_t size : {7, 24, 100, 1000, 16384, 1 << 20}) {
            const size_t bytes = kind == WORK_STRSTR ? 10'000'000 : 40'000'000;
            worst = std::max(worst, ratio_to_glibc(enclave, {kind, size, bytes / (size + 300)}));
        }
        bench::row(name, worst, "x glibc", bench::Target{bench::Target::at_most, 2});
    }
}

void measure_heap(sgx_enclave_id_t enclave, unsigned threads) {
    const std::pair<Job, const char *> jobs[] = {
        {{WORK_HEAP_PAIR, 64, 200'000}, "allocate and free 64 bytes"},
        {{WORK_HEAP_PAIR, 1 << 20, 50'000}, "allocate and free 1 MiB"},
        {{WORK_HEAP_MIXED, 512, 200'000}, "replace blocks of up to 512 bytes"},
        {{WORK_HEAP_MIXED, 8192, 100'000}, "replace blocks of up to 8 KiB"},
        {{WORK_HEAP_GROWTH, 200, 200'000}, "take 10,000 blocks, free them"}};
    bench::heading("The heap, threads at once: " + std::to_string(threads));
    for (auto [job, name] : jobs) {
        job.threads = threads;
        bench::row(name, ratio_to_glibc(enclave, job), "x glibc");
    }
}

/// Virtual CPUs differ in speed from moment to moment, so both sides get the same one.
void measure_on_one_cpu() {
    on_one_cpu(usable_cpus().back(), [] {
        const sgx_enclave_id_t enclave = bench::create(NSGX_ENCLAVE_LIBRARIES_ENCLAVE);
        measure_strings(enclave);
        measure_heap(enclave, 1);
    });
}

} // namespace

void bench::run() {
    measure_on_one_cpu();
    const sgx_enclave_id_t enclave = create(NSGX_ENCLAVE_LIBRARIES_ENCLAVE);
    measure_heap(enclave, std::clamp(std::thread::hardware_concurrency(), 2U, 8U));
    sgx_destroy_enclave(enclave);
}
