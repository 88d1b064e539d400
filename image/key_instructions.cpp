#include "image/key_instructions.hpp"

namespace nsgx {
namespace {

constexpr size_t opcode_size = 3;
constexpr size_t longest_instruction = 15;

bool is_prefix(uint8_t byte) {
    constexpr std::string_view legacy = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    return (byte & 0xf0) == 0x40 || legacy.find(static_cast<char>(byte)) != std::string_view::npos;
}

/// Processors accept prefixes in any order, and repeated.
bool can_have_prefix(ByteView code, size_t opcode, uint8_t wanted) {
    for (size_t back = 1; back <= opcode && back + opcode_size <= longest_instruction; back++) {
        if (code[opcode - back] == wanted)
            return true;
        if (!is_prefix(code[opcode - back]))
            break;
    }
    return false;
}

} // namespace

std::vector<KeyInstruction> find_key_instructions(ByteView code) {
    std::vector<KeyInstruction> found;
    for (size_t offset = 0; offset + opcode_size <= code.size(); offset++) {
        if (code[offset] != 0x0f)
            continue;
        const uint8_t opcode = code[offset + 1], operand = code[offset + 2];
        const bool names_register = operand >> 6 == 3;
        const unsigned extension = operand >> 3 & 7;
        if (opcode == 0x01 && operand == 0xef)
            found.push_back({offset, "WRPKRU"});
        else if (opcode == 0xae && extension == 5 && !names_register)
            found.push_back({offset, "XRSTOR"});
        else if (opcode == 0xae && extension == 3 && names_register && can_have_prefix(code, offset, 0xf3))
            found.push_back({offset, "WRGSBASE"});
    }
    return found;
}

} // namespace nsgx
