// The secret from which every key derives, kept in a file.
#pragma once

#include "support/state_folder.hpp"

#include <array>
#include <cstdint>
#include <string>

namespace nsgx {

using RootKey = std::array<uint8_t, 32>;

std::string root_key_path(const std::string &folder);

/// Reads the root key, or makes one if there is none. Of several monitors that race to make it, all get
/// the same one. Throws Error with the reason; never replaces a file that is there.
RootKey load_root_key(const std::string &folder);

/// Fills the bytes from the kernel's generator.
void fill_random(void *bytes, size_t size);

} // namespace nsgx
