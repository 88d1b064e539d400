#pragma once

#include "edger8r/lexer.hpp"

#include <string>

namespace nsgx::edl {

/// The tokens of the file at `path`, after the C preprocessor.
///
/// `command` is a program and its arguments, separated by spaces; no shell sees it. If it is empty the
/// preprocessor is gcc, cc or clang, and runs only for a file that needs it.
TokenList read_tokens(const std::string &path, const std::string &command);

} // namespace nsgx::edl
