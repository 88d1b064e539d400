#pragma once

#include "cli/cc/toolchain.hpp"

namespace nsgx {

/// Links and signs. Gives the status of the tool that failed, or 0. No unsigned output is left behind.
int make_program(const CommandLine &line, const Toolchain &toolchain);

} // namespace nsgx
