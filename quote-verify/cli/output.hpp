#pragma once

#include <nsgx_verify.h>

#include <string>

namespace nsgx {

/// What nsgx-verify prints, for people or as JSON.
std::string describe_result(const nsgx_result_t &result, bool as_json);
std::string describe_unverified(const nsgx_claims_t &claims, bool as_json);

} // namespace nsgx
