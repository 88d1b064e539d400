#include "support/encoding.hpp"

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cctype>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;
constexpr std::string_view spaces = " \t\r\n\f\v";

bool is_one_of(char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
}

/// A value copied out of JSON keeps its quotation marks.
std::string_view unquoted(std::string_view text) {
    const size_t first = text.find_first_not_of(spaces);
    if (first == std::string_view::npos)
        return {};
    text = text.substr(first, text.find_last_not_of(spaces) + 1 - first);
    const bool quoted = text.size() >= 2 && is_one_of(text.front(), "\"'") && text.back() == text.front();
    return quoted ? text.substr(1, text.size() - 2) : text;
}

} // namespace

std::optional<Bytes> decode_hex(std::string_view text) {
    Bytes bytes;
    for (text = unquoted(text); !text.empty();) {
        if (is_one_of(text[0], spaces) || is_one_of(text[0], ":,")) {
            text.remove_prefix(1);
            continue;
        }
        if (text.starts_with("0x") || text.starts_with("0X"))
            text.remove_prefix(2);
        if (text.size() < 2 || !std::isxdigit(uint8_t(text[0])) || !std::isxdigit(uint8_t(text[1])))
            return std::nullopt;
        bytes.push_back(OPENSSL_hexchar2int(text[0]) << 4 | OPENSSL_hexchar2int(text[1]));
        text.remove_prefix(2);
    }
    return bytes;
}

std::optional<Bytes> decode_base64(std::string_view text) {
    std::string digits;
    text = unquoted(text);
    for (size_t index = 0; index < text.size(); index++) {
        const char letter = text[index];
        if (letter == '\\' && index + 1 < text.size() && is_one_of(text[index + 1], "rn"))
            index++;
        else if (!is_one_of(letter, spaces))
            digits += letter == '-' ? '+' : letter == '_' ? '/' : letter;
    }
    digits.erase(digits.find_last_not_of('=') + 1);
    if (digits.size() % 4 == 1 || digits.find('=') != std::string::npos)
        return std::nullopt;
    const size_t size = digits.size() * 3 / 4;
    digits.resize(align_up(digits.size(), 4), 'A');
    Bytes bytes(digits.size());
    if (EVP_DecodeBlock(bytes.data(), as_bytes(digits).data(), int(digits.size())) < 0)
        return std::nullopt;
    bytes.resize(size);
    return bytes;
}

std::vector<Bytes> decode_pem(std::string_view text, const std::string &source) {
    constexpr std::string_view begin = "-----BEGIN";
    constexpr std::string_view dashes = "-----";
    std::vector<Bytes> blocks;
    for (size_t start = text.find(begin); start != std::string_view::npos; start = text.find(begin, start)) {
        const size_t label_end = text.find(dashes, start + begin.size());
        const size_t end = text.find(
            "-----END", label_end == std::string_view::npos ? label_end : label_end + dashes.size());
        if (end == std::string_view::npos)
            fail(invalid, "{} is cut short: PEM block {} has no END line", source, blocks.size() + 1);
        const size_t body = label_end + dashes.size();
        std::optional<Bytes> block = decode_base64(text.substr(body, end - body));
        if (!block)
            fail(invalid, "PEM block {} of {} is not base64", blocks.size() + 1, source);
        blocks.push_back(std::move(*block));
        start = end;
    }
    return blocks;
}

std::optional<std::string> decode_text(ByteView content, const std::string &source) {
    std::string text = plain_text(content, source);
    const auto is_control = [](char letter) { return uint8_t(letter) < ' ' && !is_one_of(letter, spaces); };
    if (std::ranges::any_of(text, is_control))
        return std::nullopt;
    return text;
}

Bytes decode_binary(ByteView content, const std::string &source) {
    const std::optional<std::string> text = decode_text(content, source);
    if (!text)
        return {content.begin(), content.end()};
    if (unquoted(*text).empty())
        fail(invalid, "{} is empty", source);
    Bytes joined;
    for (const Bytes &block : decode_pem(*text, source))
        joined.insert(joined.end(), block.begin(), block.end());
    if (!joined.empty())
        return joined;
    if (const std::optional<Bytes> bytes = decode_hex(*text))
        return *bytes;
    if (text->find_first_not_of(std::string(spaces) + "0123456789abcdefABCDEF") == std::string::npos)
        fail(invalid, "{} is hexadecimal with an odd number of digits", source);
    if (const std::optional<Bytes> bytes = decode_base64(*text))
        return *bytes;
    fail(invalid, "{} is text, but not hexadecimal, base64 or PEM", source);
}

} // namespace nsgx
