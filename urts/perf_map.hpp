#pragma once

#include "image/image.hpp"
#include "urts/cell.hpp"

namespace nsgx {

/// Names a debug enclave's functions in /tmp/perf-PID.map, where perf looks for code that has no file.
/// Says why if it cannot, and leaves the enclave to run all the same.
void write_perf_map(const std::string &name, const Image &image, const Cell &cell);

} // namespace nsgx
