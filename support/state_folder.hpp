#pragma once

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace nsgx {

/// Where this user's keys are: $NSGX_STATE_DIR, else nestedsgx under the XDG state folder, as an absolute
/// path. Empty if there is no home.
inline std::string state_folder() {
    const auto variable = [](const char *name) -> std::string {
        const char *value = getenv(name);
        return value ? value : "";
    };
    std::error_code ignored;
    if (const std::string chosen = variable("NSGX_STATE_DIR"); !chosen.empty())
        return std::filesystem::absolute(chosen, ignored);
    // The XDG specification says to ignore a relative path.
    if (const std::string state = variable("XDG_STATE_HOME"); state.starts_with('/'))
        return state + "/nestedsgx";
    std::string home = variable("HOME");
    if (const passwd *user = home.empty() ? getpwuid(geteuid()) : nullptr)
        home = user->pw_dir;
    return home.starts_with('/') ? home + "/.local/state/nestedsgx" : "";
}

} // namespace nsgx
