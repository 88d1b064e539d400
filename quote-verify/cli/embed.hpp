#pragma once

#include <nsgx_verify.h>

#include <string>

namespace nsgx {

/// Source, valid as C or C++, that defines `nsgx_enclave_policy` to equal the policy.
std::string policy_source(const nsgx_policy_t &policy, const nsgx_tpm_policy_t &tpms);

} // namespace nsgx
