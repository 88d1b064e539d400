// The part of `nsgx info` that looks at Occlum.
#pragma once

#include <string>

namespace nsgx {

/// Prints what an installation, a built source tree or an instance of Occlum lacks to run on this SDK.
/// Returns whether that is nothing. Throws Error if the folder is none of those.
bool print_occlum(const std::string &folder);

} // namespace nsgx
