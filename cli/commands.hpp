#pragma once

namespace nsgx {

/// Prints what this machine offers. Returns the exit status: 1 if enclaves cannot run.
int run_info();

} // namespace nsgx
