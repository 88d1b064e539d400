#pragma once

#include <string>
#include <vector>

namespace nsgx::edl {

/// A rule for Make and Ninja: `targets` depend on `sources`. Each source but the first also gets an empty
/// rule, so that deleting it does not stop the build. Throws Error for a path that the syntax cannot hold.
std::string dependency_rule(const std::vector<std::string> &targets, const std::vector<std::string> &sources);

} // namespace nsgx::edl
