// The one copy of fmt's formatting engine. Everything else includes only <fmt/core.h>, which is quick to
// compile.
#define FMT_HEADER_ONLY
#include "support/format.hpp"

#include <fmt/format.h>

namespace nsgx {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
    return fmt::vformat(pattern, arguments);
}

} // namespace nsgx
