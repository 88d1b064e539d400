#include "support/text_file.hpp"

#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <filesystem>
#include <optional>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;

/// Only to name the cause: what it is cannot be known, so it is not read.
bool looks_like_unmarked_utf16(ByteView content) {
    const ByteView start = content.first(std::min<size_t>(content.size(), 16));
    bool fits = start.size() >= 4;
    for (size_t index = 1; index < start.size(); index++)
        fits &= (start[index] == 0) != (start[index - 1] == 0);
    return fits;
}

std::optional<std::string> from_utf16(ByteView content) try {
    if (content.size() % 2 != 0)
        return std::nullopt;
    const bool is_big_endian = content[0] == 0xFE;
    std::u16string units;
    for (size_t index = 0; index < content.size(); index += 2)
        units += char16_t(content[index + is_big_endian] | content[index + !is_big_endian] << 8);
    // The one conversion in the standard library that is not deprecated and needs no locale.
    return std::filesystem::path(units).string();
} catch (const std::filesystem::filesystem_error &) {
    return std::nullopt;
}

} // namespace

bool is_utf16(ByteView content) {
    return as_text(content).starts_with("\xFF\xFE") || as_text(content).starts_with("\xFE\xFF");
}

std::string plain_text(ByteView content, const std::string &source) {
    if (looks_like_unmarked_utf16(content))
        fail(invalid, "{} seems to be UTF-16 without a byte-order mark; save it as UTF-8", source);
    const std::optional<std::string> decoded =
        is_utf16(content) ? from_utf16(content) : std::string(as_text(content));
    if (!decoded)
        fail(invalid, "{} starts as UTF-16, but is cut short or damaged", source);
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    std::string_view rest = *decoded;
    rest.remove_prefix(rest.starts_with(mark) ? mark.size() : 0);

    std::string text;
    for (size_t end = rest.find('\r'); end != rest.npos; end = rest.find('\r')) {
        text.append(rest.substr(0, end)) += '\n';
        rest.remove_prefix(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
    }
    return text.append(rest);
}

std::string read_text_file(const std::string &path, size_t size_limit) {
    return plain_text(read_file(path, size_limit), path);
}

} // namespace nsgx
