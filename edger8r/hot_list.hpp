// Lists of names that make calls hot with no change to an EDL file. docs/hotcalls.md has the format.
#pragma once

#include "edger8r/model.hpp"

namespace nsgx::edl {

/// Applies `lists`, and the list NAME.hot beside each NAME.edl that was read. Returns warnings.
std::vector<std::string> apply_hot_lists(Interface &interface, const TypeTable &types,
                                         std::vector<std::string> lists);

} // namespace nsgx::edl
