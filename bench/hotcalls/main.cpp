// HotCalls, beside the spinning round trip and the ordinary calls.
#include "compare.hpp"
#include "floors.hpp"
#include "hot_bench_u.h"

#include <cstring>

using bench::require;
using bench::Side;

namespace {

uint64_t calls_seen = 0, text_seen = 0;

double median_ocall(sgx_enclave_id_t enclave, ocall_kind kind, size_t count) {
    std::vector<double> cycles(count);
    uint64_t done = 0;
    calls_seen = 0;
    require(time_ocalls(enclave, &done, kind, cycles.data(), count), "an ECALL");
    require(done == count && calls_seen == count, "OCALLs are missing");
    return bench::median(std::move(cycles));
}

/// Elapsed cycles for each, until the last has been served.
double posted_cycles(sgx_enclave_id_t enclave, ocall_kind kind, size_t count) {
    uint64_t done = 0;
    calls_seen = text_seen = 0;
    const uint64_t start = bench::ticks();
    require(make_ocalls(enclave, &done, kind, count), "an ECALL");
    const uint64_t cycles = bench::ticks() - start;
    require(done == count && calls_seen == count && (kind == POSTED_LINE) == (text_seen != 0),
            "OCALLs are missing");
    return static_cast<double>(cycles) / static_cast<double>(count);
}

} // namespace

void ordinary_ocall() {
    calls_seen++;
}

void hot_ocall() {
    calls_seen++;
}

uint64_t ordinary_sum(uint64_t first, uint64_t second) {
    calls_seen++;
    return first + second;
}

uint64_t hot_sum(uint64_t first, uint64_t second) {
    return ordinary_sum(first, second);
}

void posted_ocall() {
    calls_seen++;
}

void posted_line(const char *text) {
    calls_seen++;
    text_seen += std::strlen(text);
}

void bench::run() {
    const Enclaves enclaves(NSGX_ENCLAVE_HOTCALLS_ENCLAVE);
    const size_t count = scaled(10000);
    const bool has_two = usable_cpus().size() > 1;
    const auto against_floor = [&](const char *name, std::optional<double> most_times,
                                   const std::function<double(const Side &)> &slice) {
        compare({.name = name, .unit = "cycles", .seconds = 0.3, .most_times = most_times},
                enclaves.sides("floor"), [&](const Side &side) {
                    return side.is_baseline
                               ? round_trip_floor(has_two ? Waiting::spinning : Waiting::yielding, count)
                               : slice(side);
                });
    };
    const auto ocalls = [&](ocall_kind kind) {
        return [=](const Side &side) {
            return (kind < POSTED ? median_ocall : posted_cycles)(side.enclave, kind, count);
        };
    };
    const auto ecalls = [&](auto proxy) {
        return [=](const Side &side) {
            return median_cycles(count, [&] { require(proxy(side.enclave), "an ECALL"); });
        };
    };

    heading("Calls that wait");
    against_floor("ordinary OCALL", {}, ocalls(ORDINARY));
    against_floor("hot OCALL", 1.3, ocalls(HOT));
    against_floor("ordinary OCALL with a result", {}, ocalls(ORDINARY_SUM));
    against_floor("hot OCALL with a result", 1.3, ocalls(HOT_SUM));
    against_floor("ordinary ECALL", {}, ecalls(ordinary_ecall));
    against_floor("hot ECALL", 1.3, ecalls(hot_ecall));

    heading("Calls that do not wait");
    const Target cheap{Target::at_most, 150};
    compare({.name = "posted OCALL", .unit = "cycles", .target = cheap}, enclaves.sides(), ocalls(POSTED));
    compare({.name = "posted OCALL with a line of text", .unit = "cycles", .target = cheap}, enclaves.sides(),
            ocalls(POSTED_LINE));
}
