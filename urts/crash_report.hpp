#pragma once

#include "image/image.hpp"
#include "urts/cell.hpp"

namespace nsgx {

/// The stack that lies just below that TCS.
nsgx_range stack_of(const Image &image, uint64_t image_address, uint64_t tcs_address);

/// Why a debug enclave crashed, what to do about it, and its stack. `file` is its signed image.
std::string describe_crash(const std::string &name, ByteView file, Cell &cell, uint64_t tcs_address,
                           const nsgx_crash &crash);

} // namespace nsgx
