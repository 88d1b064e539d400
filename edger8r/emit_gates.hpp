// The C for gates (nsgx_edge_gates.h), on the side that a unit names: the core's, or one compartment's.
#pragma once

#include "edger8r/padding.hpp"

namespace nsgx::edl {

/// Both add nothing for an interface without compartments.
void declare_gates(Code &code, const Unit &unit);
void define_gates(Code &code, const Unit &unit, PaddingClearer &padding);

} // namespace nsgx::edl
