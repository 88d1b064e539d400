// Text as editors and shells save it. Every tool reads its text files through this.
#pragma once

#include "support/bytes.hpp"

#include <string>

namespace nsgx {

/// Whether it starts with UTF-16's byte-order mark, in either order.
bool is_utf16(ByteView content);

/// The text without a byte-order mark, with LF for CRLF and CR, and in UTF-8 if it was in UTF-16. Other bytes
/// stay as they are, for a parser to judge. Throws Error, naming `source`, for UTF-16 that is broken or
/// unmarked.
std::string plain_text(ByteView content, const std::string &source);

/// read_file, then plain_text.
std::string read_text_file(const std::string &path, size_t size_limit);

} // namespace nsgx
