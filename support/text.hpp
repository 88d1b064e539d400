#pragma once

#include "support/bytes.hpp"

#include <string>
#include <string_view>

namespace nsgx {

/// Lower-case hexadecimal, two digits a byte.
std::string to_hex(ByteView bytes);

inline ByteView as_bytes(std::string_view text) {
    return {reinterpret_cast<const uint8_t *>(text.data()), text.size()};
}

inline std::string_view as_text(ByteView bytes) {
    return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

} // namespace nsgx
