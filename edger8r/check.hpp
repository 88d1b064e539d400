#pragma once

#include "edger8r/model.hpp"

namespace nsgx::edl {

/// Throws SourceError if no correct code can be written for the interface. Returns its warnings.
/// `is_enclave` is false for a library that is only read for its headers and needs no public ECALL.
std::vector<std::string> check(const Interface &interface, const TypeTable &types, bool is_enclave);

} // namespace nsgx::edl
