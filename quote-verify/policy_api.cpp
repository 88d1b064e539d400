#include "quote-verify/policy.hpp"

#include <cstdio>
#include <memory>
#include <stdexcept>

const nsgx_policy_t *nsgx_policy_load(const char *path, nsgx_finding_t *problem) {
    try {
        if (path == nullptr)
            throw std::invalid_argument("no policy file was named");
        auto policy = std::make_unique<nsgx::Policy>();
        policy->load(path);
        return policy.release();
    } catch (const std::exception &error) {
        if (problem != nullptr) {
            problem->outcome = NSGX_FAILED;
            std::snprintf(problem->detail, sizeof problem->detail, "%s", error.what());
        }
        return nullptr;
    }
}

const nsgx_tpm_policy_t *nsgx_policy_tpms(const nsgx_policy_t *policy) {
    return policy != nullptr ? &static_cast<const nsgx::Policy *>(policy)->tpms() : nullptr;
}

void nsgx_policy_free(const nsgx_policy_t *policy) {
    delete static_cast<const nsgx::Policy *>(policy);
}
