#pragma once

#include "support/bytes.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace nsgx {

/// Hexadecimal as tools print it: either case, with or without 0x, spaces, colons and commas.
std::optional<Bytes> decode_hex(std::string_view text);

/// Base64 in either alphabet, with or without padding and line breaks.
std::optional<Bytes> decode_base64(std::string_view text);

/// The content of every PEM block. Text between blocks, indentation and escaped line breaks are ignored.
std::vector<Bytes> decode_pem(std::string_view text, const std::string &source);

/// plain_text, unless it has control characters, as binary data does.
std::optional<std::string> decode_text(ByteView content, const std::string &source);

/// Binary data from a file that holds it raw, or as hexadecimal, base64 or PEM.
/// Throws Error, naming `source`, for any other text.
Bytes decode_binary(ByteView content, const std::string &source);

} // namespace nsgx
