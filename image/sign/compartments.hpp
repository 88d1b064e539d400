// What must hold of an enclave with compartments before it is signed.
#pragma once

#include "image/elf.hpp"
#include "image/sign/config.hpp"

namespace nsgx {

/// False if the enclave has none. Throws Error if any code that a compartment could jump to can change its
/// rights, or could be made to later.
bool check_compartments(const ElfFile &elf, const Config &config);

} // namespace nsgx
