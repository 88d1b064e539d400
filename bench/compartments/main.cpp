// What a gate costs, and what SQLite loses by being behind one. Where compartments cannot run, an enclave
// with a stand-in for the keys gives an estimate, which is held to no target.
#include "compare.hpp"
#include "gates_u.h"

#include <cstdio>
#include <map>

using bench::require;
using bench::scaled;
using bench::Side;

namespace {

struct Subject {
    sgx_enclave_id_t enclave;
    bool has_keys;

    std::string side() const { return has_keys ? "gated" : "stand-in"; }
};

/// The instruction that changes rights, or the one that stands in for it. Neither changes anything here.
double switch_floor(bool has_keys, size_t count) {
    uint64_t value = 0;
    if (has_keys)
        asm volatile("rdpkru" : "=a"(value) : "c"(0) : "rdx");
    else
        asm volatile("rdgsbase %0" : "=r"(value));
    const uint64_t start = bench::ticks();
    for (size_t done = 0; done < count; done++) {
        if (has_keys)
            asm volatile("wrpkru; wrpkru" : : "a"(value), "c"(0), "d"(0));
        else
            asm volatile("wrgsbase %0; wrgsbase %0" : : "r"(value));
    }
    return static_cast<double>(bench::ticks() - start) / static_cast<double>(count);
}

void time_gates(const Subject &subject) {
    bench::heading(subject.has_keys ? "A round trip through a gate, over two WRPKRU"
                                    : "A round trip through a gate, over the two WRGSBASE that stand in");
    const auto time = [&](crossing kind, const char *name, std::optional<bench::Target> target) {
        bench::compare({.name = name,
                        .unit = "cycles",
                        .seconds = 1,
                        .target = subject.has_keys ? target : std::nullopt},
                       {{"floor", true}, {subject.side()}}, [&](const Side &side) {
                           if (side.is_baseline)
                               return switch_floor(subject.has_keys, scaled(5000));
                           double cycles = 0;
                           require(time_gate(subject.enclave, &cycles, kind, scaled(5000)), name);
                           require(cycles > 0, "a gate failed");
                           return cycles;
                       });
    };
    time(EMPTY, "From the core, empty", bench::Target{bench::Target::at_most, 250});
    time(WITH_BUFFERS, "From the core, with 1,000 bytes each way", {});
    time(BETWEEN_COMPARTMENTS, "From another compartment, empty", {});
}

struct Use {
    const char *heading;
    bool compiles, in_batches;
};

constexpr Use uses[] = {{"SQLite on kept statements, with a gate for ten", false, true},
                        {"SQLite that compiles each statement, with a gate for each", true, false},
                        {"SQLite on kept statements, with a gate for each", false, false}};

void time_sqlite(const Subject &subject, const Use &use) {
    bench::heading(use.heading);
    int is_set = 0;
    require(set_compiling(subject.enclave, &is_set, use.compiles), "choosing the statements");
    require(is_set != 0, "a gate failed");

    const std::pair<const char *, unsigned> mixes[] = {
        {"Half updates", 50}, {"Only reads", 0}, {"Only updates", 100}};
    for (const auto &mix : mixes) {
        std::map<bool, uint64_t> rounds; // so that both sides get the same seeds
        bench::compare({.name = mix.first,
                        .unit = "cycles",
                        .seconds = 2,
                        .most_times = subject.has_keys ? std::optional(1.02) : std::nullopt},
                       {{"core", true}, {subject.side()}}, [&](const Side &side) {
                           double cycles = 0;
                           require(time_operations(subject.enclave, &cycles, !side.is_baseline,
                                                   use.in_batches, bench::is_quick() ? 2 : 30, mix.second,
                                                   ++rounds[side.is_baseline]),
                                   mix.first);
                           require(cycles > 0, "a field did not hold what was written last");
                           return cycles;
                       });
    }
}

Subject create_subject() {
    sgx_enclave_id_t enclave = 0;
    const sgx_status_t status =
        sgx_create_enclave(NSGX_ENCLAVE_GATES_ENCLAVE, 0, nullptr, nullptr, &enclave, nullptr);
    if (status != SGX_ERROR_NO_DEVICE) {
        require(status, "creation");
        return {enclave, true};
    }
    std::fputs("So the figures for compartments are estimates, from an enclave that isolates nothing.\n",
               stderr);
    return {bench::create(NSGX_ENCLAVE_KEYLESS_GATES), false};
}

} // namespace

void bench::run() {
    const Subject subject = create_subject();
    time_gates(subject);
    int is_loaded = 0;
    require(load_records(subject.enclave, &is_loaded, scaled(10000)), "loading");
    require(is_loaded != 0, "a record was not inserted");
    for (const Use &use : uses)
        time_sqlite(subject, use);
    sgx_destroy_enclave(subject.enclave);
}
