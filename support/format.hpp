#pragma once

#include <fmt/core.h>

#include <string>

namespace nsgx {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format without a run-time dependency on libfmt.
template <typename... Arguments>
std::string format(fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
    return format_arguments(pattern, fmt::make_format_args(arguments...));
}

} // namespace nsgx
