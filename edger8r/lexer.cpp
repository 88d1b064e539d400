#include "edger8r/lexer.hpp"

#include <algorithm>
#include <charconv>

namespace nsgx::edl {
namespace {

constexpr std::string_view line_ends = "\r\n";

bool is_continuation_byte(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

bool is_control(char byte) {
    return static_cast<unsigned char>(byte) < ' ' || byte == '\x7F';
}

/// The length of the comment that `text` starts with: 0 if none, npos if it never ends.
size_t comment_length(std::string_view text) {
    if (text.starts_with("//"))
        return std::min(text.find_first_of(line_ends), text.size());
    if (!text.starts_with("/*"))
        return 0;
    const size_t end = text.find("*/", 2);
    return end == std::string_view::npos ? end : end + 2;
}

size_t word_length(std::string_view text) {
    return std::ranges::find_if_not(text, is_word_character) - text.begin();
}

/// Takes the C string that `text` starts with, after its opening quote, and leaves what follows it.
std::string take_escaped(std::string_view &text) {
    std::string value;
    while (!text.empty() && text.front() != '"') {
        size_t length = 1;
        char character = text.front();
        if (character == '\\' && text.size() > 1) {
            const std::string_view digits = text.substr(1, 3);
            unsigned code = 0;
            const char *end = std::from_chars(digits.begin(), digits.end(), code, 8).ptr;
            length = std::max<size_t>(end - text.begin(), 2);
            if (end != digits.begin())
                character = static_cast<char>(code);
            else
                character = text[1] == 'n' ? '\n' : text[1] == 't' ? '\t' : text[1];
        }
        value += character;
        text.remove_prefix(length);
    }
    return value;
}

class Lexer {
public:
    Lexer(std::string_view text, const std::string &path, bool is_preprocessed)
        : rest_(text), where_{std::make_shared<const std::string>(path)}, is_preprocessed_(is_preprocessed) {}

    TokenList run() {
        while (!rest_.empty())
            step();
        list_.tokens.push_back({TokenKind::End, "", where_});
        return std::move(list_);
    }

private:
    void step() {
        const char first = rest_.front();
        if (std::string_view(" \t\r\n\f\v").find(first) != std::string_view::npos)
            advance(1);
        else if (const size_t length = comment_length(rest_))
            skip_comment(length);
        else if (first == '#' && is_preprocessed_)
            read_directive();
        else if (first == '"')
            read_string();
        else if (is_word_character(first))
            add(is_digit(first) ? TokenKind::Number : TokenKind::Word, word_length(rest_));
        else if (rest_.starts_with("..."))
            add(TokenKind::Symbol, 3);
        else if (is_preprocessed_ && rest_.starts_with("\\U")) // how GCC spells a letter beyond ASCII
            fail_at(where_, "unexpected character; outside comments and strings, EDL is ASCII text");
        else if (first > ' ' && first < '\x7F')
            add(TokenKind::Symbol, 1);
        else
            fail_at(where_, "unexpected byte 0x{:02X}; outside comments and strings, EDL is ASCII text",
                    static_cast<unsigned char>(first));
    }

    void advance(size_t length) {
        for (; length > 0; --length, rest_.remove_prefix(1)) {
            if (rest_.front() == '\n' || (rest_.front() == '\r' && !rest_.starts_with("\r\n"))) {
                ++where_.line;
                where_.column = 1;
            } else if (!is_continuation_byte(rest_.front())) {
                ++where_.column;
            }
        }
    }

    void add(TokenKind kind, size_t length) {
        list_.tokens.push_back({kind, std::string(rest_.substr(0, length)), where_});
        advance(length);
    }

    void skip_comment(size_t length) {
        if (length == std::string_view::npos)
            fail_at(where_, "this comment is never closed");
        advance(length);
    }

    void read_string() {
        const size_t end = rest_.find_first_of("\"\r\n", 1);
        if (end == std::string_view::npos || rest_[end] != '"')
            fail_at(where_, "this string is not closed on its line");
        const std::string_view text = rest_.substr(1, end - 1);
        if (!is_includable(text))
            fail_at(where_, "a file name must not be empty, hold a control character or end in a backslash");
        list_.tokens.push_back({TokenKind::String, std::string(text), where_});
        advance(end + 1);
    }

    /// Follows a line marker, `# LINE "FILE" FLAGS`, and skips anything else, such as #pragma.
    void read_directive() {
        const size_t length = std::min(rest_.find('\n'), rest_.size() - 1) + 1;
        std::string_view directive = rest_.substr(0, length);
        advance(length);
        const size_t quote = directive.find('"');
        if (!directive.starts_with("# ") || quote == std::string_view::npos ||
            std::from_chars(directive.begin() + 2, directive.end(), where_.line).ec != std::errc())
            return;
        directive.remove_prefix(quote + 1);
        where_.file = std::make_shared<const std::string>(take_escaped(directive));
        const bool enters_file = directive.starts_with("\" 1");
        if (enters_file && !where_.file->starts_with('<'))
            list_.included.push_back(*where_.file);
    }

    std::string_view rest_;
    Location where_;
    bool is_preprocessed_;
    TokenList list_;
};

std::vector<std::string_view> split_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const size_t end = std::min(text.find_first_of(line_ends), text.size());
        lines.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    }
    return lines;
}

/// The preprocessor keeps lines but not spacing, so walk each source line beside its tokens. Where they
/// part, at a macro, tokens take the macro's column until the text after it comes up.
void restore_columns(std::vector<Token> &tokens, std::string_view source, const std::string &path) {
    const std::vector<std::string_view> lines = split_lines(source);
    unsigned line = 0;
    unsigned column = 1;
    std::string_view rest;
    const auto advance = [&](size_t length) {
        column += length - std::ranges::count_if(rest.substr(0, length), is_continuation_byte);
        rest.remove_prefix(length);
    };
    const auto blank_length = [](std::string_view text) {
        size_t length = 0;
        for (size_t more = 1; more != 0 && length < text.size(); length += more) {
            const std::string_view next = text.substr(length);
            more = next[0] == ' ' || next[0] == '\t' ? 1 : std::min(comment_length(next), next.size());
        }
        return length;
    };
    for (Token &token : tokens) {
        if (*token.where.file != path || token.where.line == 0 || token.where.line > lines.size())
            continue;
        if (token.where.line != line) {
            line = token.where.line;
            rest = lines[line - 1];
            column = 1;
        }
        const std::string text = token.kind == TokenKind::String ? '"' + token.text + '"' : token.text;
        advance(blank_length(rest));
        if (!rest.starts_with(text)) {
            size_t after_macro = word_length(rest);
            after_macro += blank_length(rest.substr(after_macro));
            if (rest.substr(after_macro).starts_with(text))
                advance(after_macro);
        }
        token.where.column = column;
        if (rest.starts_with(text))
            advance(text.size());
    }
}

} // namespace

bool is_includable(std::string_view name) {
    return !name.empty() && !name.ends_with('\\') && name.find('"') == std::string_view::npos &&
           std::ranges::none_of(name, is_control);
}

bool needs_preprocessor(std::string_view source) {
    if (source.find('\0') != std::string_view::npos)
        return false;
    if (source.find("\\\n") != std::string_view::npos || source.find("\\\r") != std::string_view::npos)
        return true;
    while (!source.empty()) {
        if (source.front() == '#' || source.starts_with("__"))
            return true;
        size_t length = std::max({comment_length(source), word_length(source), size_t{1}});
        if (source.front() == '"')
            length = std::min(source.find_first_of("\"\r\n", 1), source.size()) + 1;
        source.remove_prefix(std::min(length, source.size()));
    }
    return false;
}

TokenList tokenize(std::string_view source, const std::string &path) {
    return Lexer(source, path, false).run();
}

TokenList tokenize_preprocessed(std::string_view output, std::string_view source, const std::string &path) {
    TokenList list = Lexer(output, path, true).run();
    restore_columns(list.tokens, source, path);
    return list;
}

} // namespace nsgx::edl
