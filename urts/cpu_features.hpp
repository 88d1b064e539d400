#pragma once

#include "abi/entry.h"

namespace nsgx {

/// The block that an enclave gets as it initialises, filled in for this processor.
nsgx_system_features system_features();

} // namespace nsgx
