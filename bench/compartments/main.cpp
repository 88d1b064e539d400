// What a gate costs, and what SQLite loses by being behind one.
#include "compare.hpp"
#include "gates_u.h"

#include <cstdio>
#include <map>

using bench::require;
using bench::scaled;
using bench::Side;

namespace {

void time_gates(sgx_enclave_id_t enclave) {
    bench::heading("A round trip through a gate");
    const auto time = [&](crossing kind, const char *name, std::optional<bench::Target> target) {
        bench::compare({.name = name, .unit = "cycles", .target = target}, {{"isolated"}}, [&](const Side &) {
            double cycles = 0;
            require(time_gate(enclave, &cycles, kind, scaled(5000)), name);
            require(cycles > 0, "a gate failed");
            return cycles;
        });
    };
    time(EMPTY, "From the core, empty", bench::Target{bench::Target::at_most, 250});
    time(WITH_BUFFERS, "From the core, with 1,000 bytes each way", {});
    time(BETWEEN_COMPARTMENTS, "From another compartment, empty", {});
}

void time_sqlite(sgx_enclave_id_t enclave) {
    bench::heading("SQLite with 10,000 records, and a gate for each operation");
    int is_loaded = 0;
    require(load_records(enclave, &is_loaded, scaled(10000)), "loading");
    require(is_loaded != 0, "a record was not inserted");

    const std::pair<const char *, unsigned> mixes[] = {
        {"Half updates", 50}, {"Only reads", 0}, {"Only updates", 100}};
    for (const auto &mix : mixes) {
        std::map<bool, uint64_t> rounds; // so that both sides get the same seeds
        bench::compare({.name = mix.first, .unit = "cycles", .seconds = 1, .most_times = 1.02},
                       {{"core", true}, {"gated"}}, [&](const Side &side) {
                           double cycles = 0;
                           require(time_operations(enclave, &cycles, !side.is_baseline, scaled(2000),
                                                   mix.second, ++rounds[side.is_baseline]),
                                   mix.first);
                           require(cycles > 0, "a field did not hold what was written last");
                           return cycles;
                       });
    }
}

} // namespace

void bench::run() {
    sgx_enclave_id_t enclave = 0;
    const sgx_status_t status =
        sgx_create_enclave(NSGX_ENCLAVE_GATES_ENCLAVE, 0, nullptr, nullptr, &enclave, nullptr);
    if (status == SGX_ERROR_NO_DEVICE) {
        std::fputs("The benchmark of compartments cannot run on this machine, for the reason above.\n",
                   stderr);
        return;
    }
    require(status, "creation");
    time_gates(enclave);
    time_sqlite(enclave);
    sgx_destroy_enclave(enclave);
}
