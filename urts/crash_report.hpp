#pragma once

#include "urts/cell.hpp"

namespace nsgx {

/// Why a debug enclave crashed, what to do about it, and its stack. `file` is its signed image.
std::string describe_crash(const std::string &name, ByteView file, Cell &cell, uint64_t tcs_address,
                           const nsgx_crash &crash);

} // namespace nsgx
