// Whether a SIGSTRUCT allows an enclave to run with given attributes.
#pragma once

#include "abi/sgx.h"

namespace nsgx {

/// EINIT's checks of SECS.ATTRIBUTES, SECS.MISCSELECT and the KSS identifiers. Throws Error.
void check_attributes(const nsgx_sigstruct &sigstruct, const sgx_misc_attribute_t &secs);

} // namespace nsgx
