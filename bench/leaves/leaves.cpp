// What each of SGX's leaves costs here.
#include "bare.h"
#include "compare.hpp"
#include "floors.hpp"
#include "leaves_u.h"

#include <sgx_edger8r.h>

using bench::compare;
using bench::require;
using bench::scaled;
using bench::Side;

namespace {

double life_seconds(const char *path, const Side &mode) {
    return bench::seconds_of([&] { require(sgx_destroy_enclave(bench::create(path, mode)), "destruction"); });
}

/// These run inside the monitor, so each is timed as what it adds to an enclave's creation.
void compare_loading() {
    bench::heading("Leaves that load an enclave");
    compare({.name = "ECREATE, EINIT and removal of the least enclave", .unit = "us"}, bench::modes(),
            [](const Side &mode) { return 1e6 * life_seconds(ENCLAVE_LEAST, mode); });
    const auto each_page = [](const char *name, const char *path, double more_bytes) {
        compare({.name = name, .unit = "ns", .seconds = 0.3}, bench::modes(), [&](const Side &mode) {
            return 1e9 * (life_seconds(path, mode) - life_seconds(ENCLAVE_LEAST, mode)) / (more_bytes / 4096);
        });
    };
    each_page("EADD of a page", ENCLAVE_MORE_HEAP, 512 << 20);
    each_page("EADD and EEXTEND of a page", ENCLAVE_MORE_STACK, 8 << 20);
}

void compare_enclu() {
    bench::heading("Leaves by ENCLU, as in enclaves from Intel's SDK; the floor is a handled #UD");
    // One that Intel's SDK built can take its place, if its ECALL 0 has no argument.
    const char *chosen = getenv("NSGX_BENCH_ENCLU_ENCLAVE");
    const bench::Enclaves bare(chosen ? chosen : BARE_ENCLAVE);
    compare({.name = "EENTER and EEXIT", .unit = "cycles", .seconds = 0.3, .most_times = 1.5},
            bare.sides("floor"), [](const Side &side) {
                if (side.is_baseline)
                    return fault_floor(scaled(500));
                return bench::median_cycles(scaled(500), [&] {
                    require(sgx_ecall(side.enclave, BARE_EMPTY, nullptr, nullptr), "an ECALL");
                });
            });

    const bench::Enclaves enclaves(NSGX_ENCLAVE_LEAVES_ENCLAVE);
    const std::pair<leaf, const char *> leaves[] = {{EGETKEY, "EGETKEY"},
                                                    {EREPORT, "EREPORT"},
                                                    {EACCEPT, "EACCEPT"},
                                                    {EACCEPTCOPY, "EACCEPTCOPY"},
                                                    {EMODPE, "EMODPE"}};
    for (const auto &named : leaves)
        compare({.name = named.second, .unit = "cycles"}, enclaves.sides(), [&](const Side &side) {
            double cycles = 0;
            require(repeat_leaf(side.enclave, &cycles, named.first, scaled(100)), named.second);
            require(cycles > 0, "a leaf's result was wrong");
            return cycles;
        });
}

/// On SGX these take the operating system's leaves and an EACCEPT. Our runtime asks the cell for each at
/// once.
void compare_page_changes() {
    bench::heading("Leaves that change a page, through sgx_mm.h");
    const bench::Enclaves enclaves(NSGX_ENCLAVE_LEAVES_ENCLAVE);
    const std::pair<page_change, const char *> changes[] = {
        {COMMIT, "EAUG, and a first write"}, {RESTRICT, "EMODPR"}, {UNCOMMIT, "EMODT and EREMOVE"}};
    for (const auto &named : changes)
        compare({.name = named.second, .unit = "cycles"}, enclaves.sides(), [&](const Side &side) {
            double cycles = 0;
            require(repeat_page_change(side.enclave, &cycles, named.first, scaled(200)), named.second);
            require(cycles > 0, "a page was not changed");
            return cycles;
        });
}

} // namespace

void bench::run() {
    compare_loading();
    compare_enclu();
    compare_page_changes();
}
