#pragma once

#include "support/error.hpp"

#include <memory>
#include <string>

namespace nsgx::edl {

/// A place in a source file. Lines and columns count from 1.
struct Location {
    std::shared_ptr<const std::string> file;
    unsigned line = 1;
    unsigned column = 1;

    std::string text() const { return format("{}:{}:{}", *file, line, column); }

    /// Where a declaration stands is no part of what it says, so it never makes two of them differ.
    bool operator==(const Location &) const { return true; }
};

/// An error whose message starts with its place.
class SourceError : public Error {
public:
    SourceError(const Location &where, const std::string &cause)
        : Error(SGX_ERROR_INVALID_PARAMETER, format("{}: error: {}", where.text(), cause)) {}
};

template <typename... Arguments>
[[noreturn]] void fail_at(const Location &where, fmt::format_string<Arguments...> cause,
                          Arguments &&...arguments) {
    throw SourceError(where, format_arguments(cause, fmt::make_format_args(arguments...)));
}

} // namespace nsgx::edl
