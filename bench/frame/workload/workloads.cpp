#include "workloads.hpp"

#include "compare.hpp"
#include "floors.hpp"
#include "workload.h"

#include <map>

namespace bench {
namespace {

uint64_t step(const Side &side, size_t index, uint64_t seed) {
    const size_t size = scaled(workloads[index].size);
    if (side.is_baseline)
        return workload_step(index, size, seed);
    uint64_t digest = 0;
    require(static_cast<sgx_status_t>(workload_step_in(side.enclave, &digest, index, size, seed)),
            workloads[index].name);
    return digest;
}

void compare_workload(const std::vector<Side> &sides, size_t index) {
    for (const Side &side : sides)
        step(side, index, 0);

    std::map<std::string, uint64_t> seeds;
    std::map<uint64_t, uint64_t> digests;
    const workload &work = workloads[index];
    compare({.name = work.name,
             .unit = work.unit,
             .amount = work.amount,
             .seconds = 0.6,
             .rounds = 24,
             .most_times = 1.01},
            sides, [&](const Side &side) {
                const uint64_t seed = ++seeds[side.name];
                uint64_t digest = 0;
                const double seconds = seconds_of([&] { digest = step(side, index, seed); });
                require(digests.emplace(seed, digest).first->second == digest,
                        (side.name + " got another result of " + work.name).c_str());
                return seconds;
            });
}

} // namespace

// Virtual CPUs differ in speed from moment to moment, so every side gets the same one.
void compare_workloads() {
    on_one_cpu(usable_cpus().back(), [] {
        const Enclaves enclaves(workload_enclave);
        for (size_t index = 0; workloads[index].name; index++) {
            if (index == 0 || std::string_view(workloads[index].heading) != workloads[index - 1].heading)
                heading(workloads[index].heading);
            compare_workload(enclaves.sides("native"), index);
        }
    });
}

/// For benchmarks that are only workloads.
[[gnu::weak]] void run() {
    compare_workloads();
}

} // namespace bench
