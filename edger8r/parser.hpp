#pragma once

#include "edger8r/lexer.hpp"
#include "edger8r/model.hpp"

namespace nsgx::edl {

/// Reads one file's declarations. Throws SourceError at the first fault of syntax.
Module parse(const std::vector<Token> &tokens);

} // namespace nsgx::edl
