// A monitor in the fuzzer's own process. It has no cell program, so no input's code can ever run.
#pragma once

#include "monitor/monitor.hpp"
#include "tests/fuzz/harness.hpp"

namespace nsgx::fuzz {

inline Monitor &test_monitor() {
    static Monitor monitor(NSGX_LEVEL_PROCESS, scratch_path("absent"),
                           {.choice = "simulated", .state_folder = scratch_path("state")});
    return monitor;
}

/// A MAC of zeros stands for the right one.
inline void repair_mac(sgx_report_t &report) {
    if (std::ranges::count(report.mac, 0) == sizeof report.mac)
        std::ranges::copy(test_monitor().keys.report_mac(NSGX_LEVEL_PROCESS, nsgx_monitor_target(), report),
                          report.mac);
}

} // namespace nsgx::fuzz
