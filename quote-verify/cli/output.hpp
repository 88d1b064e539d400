#pragma once

#include <nsgx_verify.h>

#include <string>

namespace nsgx {

struct Judgement : nsgx_result_t {
    nsgx_tpm_claims_t tpm;
    bool names_tpm; ///< as its root, whether or not it was accepted
};

/// What nsgx-verify prints, for people or as JSON.
std::string describe_result(const Judgement &result, bool as_json);
std::string describe_unverified(const nsgx_claims_t &claims, const nsgx_tpm_claims_t &tpm, bool as_json);

} // namespace nsgx
