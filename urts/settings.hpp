// What the user chose through the environment, and where the SDK's programs are.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nsgx {

/// NSGX_MODE and NSGX_HOST_MEMORY as NSGX_PLAN_ flags. Throws Error for a value that it does not know.
uint32_t mode_flags();

/// NSGX_DEVICE, else where the published driver puts its device.
std::string device_path();

/// Whether NSGX_WAIT says that callers never sleep. Throws Error for a value that it does not know.
bool callers_stay_busy();

enum class HotCalls {
    off,
    on,           ///< those that the enclave asks for
    with_profiles ///< and those that profiles list
};

/// NSGX_HOTCALLS, NSGX_STATS and NSGX_PERF. They throw Error for a value that they do not know.
HotCalls hot_calls();
bool statistics_are_wanted();
bool perf_map_is_wanted();

/// Throws Error if this kernel or processor cannot run a cell.
void check_machine();

/// The absolute path of a program in the SDK's libexec folder: the SDK that this library lies in, else
/// $SGX_SDK, else one whose bin folder is on $PATH. Throws Error.
std::string find_sdk_program(const std::string &name);

/// The few variables that the monitor gets, as NAME=VALUE.
std::vector<std::string> monitor_environment();

} // namespace nsgx
