// Whether a cell can keep an enclave's compartments apart: see abi/compartments.h.
#pragma once

#include "abi/compartments.h"
#include "abi/launch.h"
#include "image/image.hpp"

namespace nsgx {

/// By the measured note, so that the app has no say. Throws Error if they are of an unknown version, or the
/// processor has no protection keys.
bool has_compartments(const Image &image);

/// Throws Error, with the reason, unless this machine and that plan can enforce them.
void check_can_confine(const nsgx_plan &plan);

} // namespace nsgx
