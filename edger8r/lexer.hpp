#pragma once

#include "edger8r/location.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace nsgx::edl {

enum class TokenKind {
    Word,
    Number,
    String,
    Symbol,
    End
};

struct Token {
    TokenKind kind = TokenKind::End;
    std::string text; ///< a string comes without its quotes
    Location where;
};

struct TokenList {
    std::vector<Token> tokens;         ///< the last is End
    std::vector<std::string> included; ///< the files that the preprocessor read
};

constexpr bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

constexpr bool is_word_character(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           is_digit(character) || character == '_';
}

/// Whether `#include "name"` names exactly this file.
bool is_includable(std::string_view name);

/// Whether the C preprocessor could change the meaning of `source`: outside comments and strings it has a
/// directive or a name like those of predefined macros, or it has a continued line.
bool needs_preprocessor(std::string_view source);

/// Splits the content of the file at `path`.
TokenList tokenize(std::string_view source, const std::string &path);

/// Splits what the preprocessor made of `source`. Places refer to the files that it read.
TokenList tokenize_preprocessed(std::string_view output, std::string_view source, const std::string &path);

} // namespace nsgx::edl
