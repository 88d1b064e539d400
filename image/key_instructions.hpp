// The instructions with which a compartment could change its rights, wherever a jump could find them.
#pragma once

#include "support/bytes.hpp"

#include <string_view>
#include <vector>

namespace nsgx {

struct KeyInstruction {
    uint64_t offset; ///< of its opcode, after any prefixes
    std::string_view name;
};

/// WRPKRU and XRSTOR, which set PKRU, and WRGSBASE, since gates know a thread by GS. At any byte offset.
std::vector<KeyInstruction> find_key_instructions(ByteView code);

} // namespace nsgx
