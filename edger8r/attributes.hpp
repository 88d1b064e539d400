// Which attributes a parameter or member may carry. Both throw SourceError.
#pragma once

#include "edger8r/model.hpp"

namespace nsgx::edl {

void check_parameter(const Variable &parameter, const Function &function);
void check_member(const Variable &member, const Definition &definition);

} // namespace nsgx::edl
