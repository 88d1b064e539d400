#pragma once

#include <fmt/core.h>

#include <string>

namespace nsgx {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

struct Formatter {
    template <typename... Arguments>
    std::string operator()(fmt::format_string<Arguments...> pattern, Arguments &&...arguments) const {
        return format_arguments(pattern, fmt::make_format_args(arguments...));
    }
};

/// fmt::format without a run-time dependency on libfmt. An object, since a call to a function would be
/// ambiguous with std::format whenever an argument is of a type in std.
inline constexpr Formatter format;

} // namespace nsgx
