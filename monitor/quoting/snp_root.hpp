#pragma once

#include "monitor/quoting/root_of_trust.hpp"

namespace nsgx {

/// Null if this process can use neither guest interface.
std::unique_ptr<RootOfTrust> open_snp_root(const RootSettings &settings);

} // namespace nsgx
