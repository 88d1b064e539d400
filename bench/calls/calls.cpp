// Edge calls, exceptions and creation, each beside its floor.
#include "bare.h"
#include "calls_u.h"
#include "floors.hpp"
#include "frame.hpp"
#include "usage.hpp"

#include <sgx_edger8r.h>
#include <unistd.h>

#include <atomic>
#include <thread>

using bench::require;
using bench::row;
using bench::scaled;
using bench::Target;

void empty_ocall() {}

namespace {

double cycles_inside(decltype(time_ocalls) timer, sgx_enclave_id_t enclave, size_t count) {
    std::vector<double> cycles(count);
    require(timer(enclave, cycles.data(), count), "timing in the enclave");
    return bench::median(std::move(cycles));
}

/// The floor moves with where the host puts the CPUs, so it and the calls take turns.
void compare_calls(Waiting waiting, const char *floor_name, const std::function<double(double)> &limit_for) {
    const sgx_enclave_id_t enclave = bench::create(NSGX_ENCLAVE_CALLS_SMALL);
    const size_t count = scaled(20000);
    std::vector<double> floors, ecalls, ocalls;
    for (size_t round = 0; round < scaled(15); round++) {
        floors.push_back(round_trip_floor(waiting, count));
        ecalls.push_back(bench::median_cycles(count, [&] { require(empty_ecall(enclave), "an ECALL"); }));
        ocalls.push_back(cycles_inside(time_ocalls, enclave, count));
    }
    const double floor = bench::median(floors);
    row(floor_name, floor, "cycles");
    row("empty ECALL", bench::median(ecalls), "cycles", Target{Target::at_most, limit_for(floor)});
    row("empty OCALL", bench::median(ocalls), "cycles", Target{Target::at_most, limit_for(floor)});

    std::vector<uint8_t> bytes(16 << 10);
    row("ECALL with 16 KiB [in, out]",
        bench::median_cycles(count, [&] { require(touch(enclave, bytes.data(), bytes.size()), "an ECALL"); }),
        "cycles");
    require(bytes.back() == static_cast<uint8_t>(count), "the buffer did not come back");
    require(sgx_destroy_enclave(enclave), "destruction");
}

void crowds() {
    bench::heading("Many callers at once");
    const double floor = round_trip_floor(Waiting::sleeping, scaled(20000));
    row("floor: futex round trip on one CPU", floor, "cycles");
    const sgx_enclave_id_t enclave = bench::create(NSGX_ENCLAVE_CALLS_CROWD);
    for (const int callers : {2, 4, 8, 16, 32, 64}) {
        std::vector<double> costs;
        for (size_t round = 0; round < scaled(3); round++) {
            const size_t each = scaled(128000) / callers;
            std::atomic<bool> failed = false;
            const uint64_t start = __rdtsc();
            std::vector<std::jthread> threads(callers);
            for (std::jthread &thread : threads)
                thread = std::jthread([&] {
                    for (size_t call = 0; call < each; call++)
                        if (empty_ecall(enclave) != SGX_SUCCESS)
                            failed = true;
                });
            threads.clear();
            require(!failed, "an ECALL failed");
            costs.push_back(static_cast<double>(__rdtsc() - start) / static_cast<double>(each * callers));
        }
        row(std::to_string(callers) + " callers: elapsed time for each call", bench::median(costs), "cycles",
            Target{Target::at_most, floor});
    }
    require(sgx_destroy_enclave(enclave), "destruction");
}

void traps() {
    bench::heading("Traps");
    const size_t count = scaled(20000);
    const double floor = fault_floor(count);
    row("floor: #UD, handled and resumed", floor, "cycles");
    const sgx_enclave_id_t enclave = bench::create(NSGX_ENCLAVE_CALLS_SMALL);
    row("#UD, handled in the enclave", cycles_inside(time_faults, enclave, count), "cycles");
    require(sgx_destroy_enclave(enclave), "destruction");

    // One that Intel's SDK built can take its place, if its ECALL 0 has no argument.
    const char *chosen = getenv("NSGX_BENCH_ENCLU_ENCLAVE");
    const sgx_enclave_id_t bare = bench::create(chosen ? chosen : BARE_ENCLAVE);
    row("empty ECALL that leaves by ENCLU, as Intel's do",
        bench::median_cycles(count,
                             [&] { require(sgx_ecall(bare, BARE_EMPTY, nullptr, nullptr), "an ECALL"); }),
        "cycles", Target{Target::at_most, 1.5 * floor});
    require(sgx_destroy_enclave(bare), "destruction");
}

double life_milliseconds(const char *path, size_t count) {
    std::vector<double> times(count);
    for (double &time : times)
        time = 1000 *
               bench::seconds_of([&] { require(sgx_destroy_enclave(bench::create(path)), "destruction"); });
    return bench::median(std::move(times));
}

void creation() {
    bench::heading("Creation and destruction, with 256 KiB stacks");
    row("the first, which starts the monitor", life_milliseconds(NSGX_ENCLAVE_CALLS_SMALL, 1), "ms");
    row("1 MiB heap, 1 TCS", life_milliseconds(NSGX_ENCLAVE_CALLS_SMALL, scaled(200)), "ms",
        Target{Target::at_most, 4});
    row("1 MiB heap, 10 TCS", life_milliseconds(NSGX_ENCLAVE_CALLS_SMALL_TEN, scaled(200)), "ms",
        Target{Target::at_most, 4});
    row("256 MiB heap, 1 TCS", life_milliseconds(NSGX_ENCLAVE_CALLS_MEDIUM, scaled(50)), "ms",
        Target{Target::at_most, 25});

    sgx_enclave_id_t large = 0;
    const double seconds = bench::seconds_of([&] {
        large = bench::create(NSGX_ENCLAVE_CALLS_LARGE);
        require(empty_ecall(large), "an ECALL");
    });
    row("4 GiB heap: creation and a first ECALL", 1000 * seconds, "ms", Target{Target::at_most, 300});
    row("4 GiB heap: resident in cell and monitor", resident_mebibytes(), "MiB", Target{Target::at_most, 32});

    usleep(20000);
    const double before = processor_microseconds();
    usleep(scaled(900000));
    row("idle for 0.9 s: CPU time of cell and monitor", processor_microseconds() - before, "us",
        Target{Target::at_most, 0});
    require(sgx_destroy_enclave(large), "destruction");
}

} // namespace

void bench::run() {
    creation();
    if (usable_cpus().size() > 1) {
        heading("One caller, two CPUs");
        compare_calls(Waiting::spinning, "floor: spinning round trip",
                      [](double floor) { return floor + 400; });
    }
    heading("One caller, one CPU");
    on_one_cpu(usable_cpus().front(), [] {
        compare_calls(Waiting::yielding, "floor: yielding round trip",
                      [](double floor) { return 1.25 * floor; });
    });
    crowds();
    traps();
}
