#include "urts/settings.hpp"

#include "abi/driver.h"
#include "abi/launch.h"
#include "support/error.hpp"
#include "support/valgrind.hpp"
#include "urts/machine.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <optional>

namespace nsgx {
namespace {

/// A set-user-ID app's caller must not choose its monitor or its keys.
std::string variable(const char *name) {
    const char *value = secure_getenv(name);
    return value ? value : "";
}

/// Nothing if it is not set.
std::optional<bool> on_or_off(const char *name) {
    const std::string value = variable(name);
    if (!value.empty() && value != "0" && value != "1")
        fail(SGX_ERROR_NO_DEVICE, "{} is '{}', but must be 0 or 1", name, value);
    return value.empty() ? std::nullopt : std::optional(value == "1");
}

std::string real_path(const std::string &path) {
    char resolved[PATH_MAX];
    return realpath(path.c_str(), resolved) ? resolved : "";
}

std::string grandparent(const std::string &file) {
    const std::string path = real_path(file);
    return path.empty() ? "" : path.substr(0, path.rfind('/')) + "/..";
}

/// Resolved as the library loads, since the loader's path may be relative to a folder that the app then
/// leaves.
const std::string &own_sdk() {
    static const std::string *const folder = [] {
        Dl_info library{};
        dladdr(reinterpret_cast<void *>(&find_sdk_program), &library);
        const bool is_shared =
            library.dli_fname && std::string_view(library.dli_fname).find("/libsgx_") != std::string::npos;
        return new std::string(grandparent(is_shared ? library.dli_fname : "/proc/self/exe"));
    }();
    return *folder;
}

__attribute__((constructor)) void remember_own_sdk() {
    own_sdk();
}

} // namespace

uint32_t mode_flags() {
    // This one can only confine, so a privileged program heeds it too.
    const char *confinement = getenv("NSGX_HOST_MEMORY");
    const std::string mode = variable("NSGX_MODE"), host_memory = confinement ? confinement : "";
    if (!mode.empty() && mode != "isolated" && mode != "shared" && mode != "device")
        fail(SGX_ERROR_NO_DEVICE, "NSGX_MODE is '{}', but must be isolated, shared or device", mode);
    if (!host_memory.empty() && host_memory != "lent" && host_memory != "none")
        fail(SGX_ERROR_NO_DEVICE, "NSGX_HOST_MEMORY is '{}', but must be lent or none", host_memory);
    if (mode.empty() || mode == "isolated")
        return host_memory == "none" ? 0 : NSGX_PLAN_LENDING;
    if (host_memory == "none")
        fail(SGX_ERROR_NO_DEVICE, "NSGX_HOST_MEMORY=none cannot hold under NSGX_MODE={}", mode);
    if (valgrind::is_running())
        fail(SGX_ERROR_NO_DEVICE,
             "NSGX_MODE={} cannot work under Valgrind, which cannot start a process in the app's memory; use "
             "isolated",
             mode);
    return NSGX_PLAN_SHARED | (mode == "device" ? NSGX_PLAN_DEVICE : 0);
}

std::string device_path() {
    const std::string path = variable("NSGX_DEVICE");
    return path.empty() ? NSGX_DRIVER_PATH : path;
}

bool callers_stay_busy() {
    const std::string wait = variable("NSGX_WAIT");
    if (!wait.empty() && wait != "sleep" && wait != "busy")
        fail(SGX_ERROR_NO_DEVICE, "NSGX_WAIT is '{}', but must be sleep or busy", wait);
    return wait == "busy";
}

HotCalls hot_calls() {
    const std::optional<bool> setting = on_or_off("NSGX_HOTCALLS");
    return !setting ? HotCalls::on : *setting ? HotCalls::with_profiles : HotCalls::off;
}

bool statistics_are_wanted() {
    return on_or_off("NSGX_STATS").value_or(false);
}

bool perf_map_is_wanted() {
    return on_or_off("NSGX_PERF").value_or(false);
}

void check_machine() {
    if (const char *problem = nsgx_machine_problem())
        fail(SGX_ERROR_NO_DEVICE, "{}", problem);
}

std::string find_sdk_program(const std::string &name) {
    const auto program_in = [&](const std::string &sdk) {
        const std::string path = sdk.empty() ? "" : real_path(sdk + "/libexec/" + name);
        return access(path.c_str(), X_OK) == 0 ? path : "";
    };
    for (const std::string &sdk : {own_sdk(), variable("SGX_SDK")})
        if (std::string path = program_in(sdk); !path.empty())
            return path;

    const std::string folders = variable("PATH") + ":";
    for (size_t start = 0, end = 0; (end = folders.find(':', start)) != std::string::npos; start = end + 1)
        if (folders[start] == '/')
            if (std::string path = program_in(grandparent(folders.substr(start, end - start) + "/nsgx"));
                !path.empty())
                return path;
    fail(SGX_ERROR_NO_DEVICE,
         "cannot find libexec/{} beside libsgx_urts, under SGX_SDK or through PATH; source the "
         "SDK's `environment` file",
         name);
}

std::vector<std::string> monitor_environment() {
    std::vector<std::string> environment;
    for (char **entry = environ; entry && *entry && !getauxval(AT_SECURE); entry++) {
        const std::string_view setting = *entry;
        const bool is_the_apps = setting.starts_with("NSGX_MODE=") || setting.starts_with("NSGX_LOG=") ||
                                 setting.starts_with("NSGX_WAIT=") || setting.starts_with("NSGX_HOTCALLS=") ||
                                 setting.starts_with("NSGX_STATS=") || setting.starts_with("NSGX_PERF=") ||
                                 setting.starts_with("NSGX_HOST_MEMORY=") ||
                                 setting.starts_with("NSGX_VERIFY_POLICY=");
        if ((setting.starts_with("NSGX_") && !is_the_apps) || setting.starts_with("HOME=") ||
            setting.starts_with("XDG_STATE_HOME="))
            environment.emplace_back(setting);
    }
    return environment;
}

} // namespace nsgx
