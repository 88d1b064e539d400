#include "support/text.hpp"

#include "support/format.hpp"

namespace nsgx {

std::string to_hex(ByteView bytes) {
    std::string text;
    for (const uint8_t byte : bytes)
        text += format("{:02x}", byte);
    return text;
}

} // namespace nsgx
