// libsgx_dcap_quoteverify.
#include "aesm-shim/host_verifier.h"
#include "quote-verify/core/dcap.h"

#include <sgx_dcap_quoteverify.h>
#include <sgx_default_quote_provider.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

namespace {

using Verifier = decltype(&nsgx_verify_quote_ex);
using SharedPolicy = std::shared_ptr<const nsgx_policy_t>;

constexpr const char *system_policy = "/etc/nestedsgx/policy.json";

std::atomic<sgx_ql_logging_callback_t> log_callback;

void log(const char *what, const char *cause) {
    std::array<char, 2 * sizeof(nsgx_finding_t)> line{};
    std::snprintf(line.data(), line.size(), "nsgx: %s: %s\n", what, cause);
    if (const sgx_ql_logging_callback_t callback = log_callback)
        callback(SGX_QL_LOG_ERROR, line.data());
    else
        std::fputs(line.data(), stderr);
}

quote3_error_t explain(quote3_error_t error, const char *what, const char *cause) {
    log(what, cause);
    return error;
}

/// Reads the file again when it changes, so that a server can take up a new CRL without a restart.
class PolicySource {
public:
    /// Null, once the cause is printed, if there is no usable policy.
    SharedPolicy current() {
        const char *named = secure_getenv("NSGX_VERIFY_POLICY");
        const char *path = named != nullptr && *named != '\0' ? named : system_policy;
        struct stat status {};
        stat(path, &status);
        const Stamp stamp{status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                          status.st_ctim.tv_nsec};

        const std::lock_guard lock(mutex_);
        if (policy_ == nullptr || stamp != stamp_) {
            nsgx_finding_t problem{};
            policy_.reset(nsgx_policy_load(path, &problem), nsgx_policy_free);
            stamp_ = stamp;
            if (policy_ == nullptr)
                log("quotes cannot be verified without the policy that NSGX_VERIFY_POLICY names",
                    problem.detail);
        }
        return policy_;
    }

private:
    using Stamp = std::tuple<dev_t, ino_t, off_t, time_t, long>;

    std::mutex mutex_;
    SharedPolicy policy_;
    Stamp stamp_;
};

/// Fails only if the evidence could not be judged at all.
quote3_error_t judge(Verifier verifier, const uint8_t *evidence, size_t size, time_t time,
                     nsgx_result_t &found) {
    try {
        // Never freed, since another thread may be verifying while the process exits.
        static PolicySource *const source = new PolicySource;
        static nsgx_evidence_cache_t *const cache = nsgx_evidence_cache_create();
        const SharedPolicy policy = source->current();
        if (policy == nullptr)
            return SGX_QL_NO_QUOTE_COLLATERAL_DATA;
        if (verifier(policy.get(), nsgx_policy_tpms(policy.get()), cache, evidence, size, time, &found,
                     nullptr) == NSGX_REFUSED)
            log(("a quote was refused (" + std::string(nsgx_check_name(found.failed)) + ")").c_str(),
                found.findings[found.failed].detail);
        return SGX_QL_SUCCESS;
    } catch (const std::bad_alloc &) {
        return SGX_QL_ERROR_OUT_OF_MEMORY;
    }
}

quote3_error_t check_format(const uint8_t *quote, uint32_t size) {
    if (quote == nullptr)
        return SGX_QL_ERROR_INVALID_PARAMETER;
    nsgx_claims_t claims;
    nsgx_finding_t problem;
    if (nsgx_inspect_evidence(quote, size, &claims, &problem) == 0 || claims.has_enclave == 0)
        return explain(SGX_QL_QUOTE_FORMAT_UNSUPPORTED, "not a NestedSGX quote", problem.detail);
    return SGX_QL_SUCCESS;
}

} // namespace

quote3_error_t sgx_qv_verify_quote(const uint8_t *quote, uint32_t size,
                                   const sgx_ql_qve_collateral_t * /*collateral*/, time_t time,
                                   uint32_t *expired, sgx_ql_qv_result_t *result,
                                   sgx_ql_qe_report_info_t *report_info, uint32_t supplemental_size,
                                   uint8_t *supplemental) {
    sgx_ql_qv_supplemental_t data;
    if (result != nullptr)
        *result = SGX_QL_QV_RESULT_UNSPECIFIED;
    if (expired != nullptr)
        *expired = 1;
    if (quote == nullptr || expired == nullptr || result == nullptr ||
        (supplemental != nullptr ? supplemental_size < sizeof data : supplemental_size != 0))
        return SGX_QL_ERROR_INVALID_PARAMETER;
    if (report_info != nullptr)
        report_info->qe_report = {};

    nsgx_result_t found;
    if (const quote3_error_t error = judge(nsgx_verify_quote_ex, quote, size, time, found))
        return error;
    const quote3_error_t error = nsgx_dcap_verdict(&found, result, &data);
    *expired = error != SGX_QL_SUCCESS;
    if (supplemental != nullptr) {
        std::memset(supplemental, 0, supplemental_size);
        std::memcpy(supplemental, &data, sizeof data);
    }
    return error;
}

quote3_error_t tee_verify_quote(const uint8_t *quote, uint32_t size, const uint8_t * /*collateral*/,
                                time_t time, uint32_t *expired, sgx_ql_qv_result_t *result,
                                sgx_ql_qe_report_info_t *report_info,
                                tee_supp_data_descriptor_t *supplemental) {
    const tee_supp_data_descriptor_t wanted =
        supplemental != nullptr ? *supplemental : tee_supp_data_descriptor_t{};
    if (wanted.major_version != 0 && wanted.major_version != NSGX_SUPPLEMENTAL_MAJOR) {
        if (result != nullptr)
            *result = SGX_QL_QV_RESULT_UNSPECIFIED;
        return SGX_QL_SUPPLEMENTAL_DATA_VERSION_NOT_SUPPORTED;
    }
    return sgx_qv_verify_quote(quote, size, nullptr, time, expired, result, report_info, wanted.data_size,
                               wanted.p_data);
}

quote3_error_t nsgx_qv_verify_certificate(const uint8_t *certificate, size_t size, time_t time,
                                          sgx_ql_qv_result_t *result, uint8_t **supplemental,
                                          uint32_t *supplemental_size) {
    if (result != nullptr)
        *result = SGX_QL_QV_RESULT_UNSPECIFIED;
    if (certificate == nullptr || result == nullptr || supplemental == nullptr ||
        supplemental_size == nullptr)
        return SGX_QL_ERROR_INVALID_PARAMETER;
    *supplemental = nullptr;
    nsgx_result_t found;
    if (const quote3_error_t error = judge(nsgx_verify_tls_certificate_ex, certificate, size, time, found))
        return error;
    return nsgx_tls_verdict(&found, result, supplemental, supplemental_size);
}

quote3_error_t sgx_qv_get_quote_supplemental_data_size(uint32_t *size) {
    if (size == nullptr)
        return SGX_QL_ERROR_INVALID_PARAMETER;
    *size = sizeof(sgx_ql_qv_supplemental_t);
    return SGX_QL_SUCCESS;
}

quote3_error_t tee_get_supplemental_data_version_and_size(const uint8_t *quote, uint32_t quote_size,
                                                          uint32_t *version, uint32_t *size) {
    if (version == nullptr && size == nullptr)
        return SGX_QL_ERROR_INVALID_PARAMETER;
    if (const quote3_error_t error = check_format(quote, quote_size))
        return error;
    if (version != nullptr)
        *version = NSGX_SUPPLEMENTAL_MAJOR | NSGX_SUPPLEMENTAL_MINOR << 16;
    return size != nullptr ? sgx_qv_get_quote_supplemental_data_size(size) : SGX_QL_SUCCESS;
}

quote3_error_t tee_qv_get_collateral(const uint8_t *quote, uint32_t quote_size, uint8_t **collateral,
                                     uint32_t *size) {
    if (collateral == nullptr || size == nullptr)
        return SGX_QL_ERROR_INVALID_PARAMETER;
    if (const quote3_error_t error = check_format(quote, quote_size))
        return error;
    *size = sizeof(sgx_ql_qve_collateral_t);
    *collateral = static_cast<uint8_t *>(std::calloc(1, *size));
    return *collateral != nullptr ? SGX_QL_SUCCESS : SGX_QL_ERROR_OUT_OF_MEMORY;
}

quote3_error_t tee_qv_free_collateral(uint8_t *collateral) {
    if (collateral == nullptr)
        return SGX_QL_ERROR_INVALID_PARAMETER;
    std::free(collateral);
    return SGX_QL_SUCCESS;
}

quote3_error_t sgx_ql_set_logging_callback(sgx_ql_logging_callback_t callback, sgx_ql_log_level_t /*level*/) {
    log_callback = callback;
    return SGX_QL_SUCCESS;
}

quote3_error_t sgx_qv_set_path(sgx_qv_path_type_t kind, const char *path) {
    const bool known = kind == SGX_QV_QVE_PATH || kind == SGX_QV_QPL_PATH;
    return known && path != nullptr ? SGX_QL_SUCCESS : SGX_QL_ERROR_INVALID_PARAMETER;
}

quote3_error_t sgx_qv_set_enclave_load_policy(sgx_ql_request_policy_t policy) {
    const bool known = policy == SGX_QL_PERSISTENT || policy == SGX_QL_EPHEMERAL;
    return known ? SGX_QL_SUCCESS : SGX_QL_UNSUPPORTED_LOADING_POLICY;
}

quote3_error_t tee_get_fmspc_from_quote(const uint8_t * /*quote*/, uint32_t /*quote_size*/,
                                        uint8_t * /*fmspc*/, uint32_t /*size*/) {
    return explain(SGX_QL_QUOTE_CERTIFICATION_DATA_UNSUPPORTED, __func__,
                   "only Intel's platforms have an FMSPC");
}

quote3_error_t sgx_qv_get_qve_identity(uint8_t ** /*identity*/, uint32_t * /*identity_size*/,
                                       uint8_t ** /*chain*/, uint32_t * /*chain_size*/, uint8_t ** /*crl*/,
                                       uint16_t * /*crl_size*/) {
    return explain(SGX_QL_NO_QVE_IDENTITY_DATA, __func__,
                   "there is no verification enclave; libsgx_dcap_tvl verifies inside your own");
}

quote3_error_t sgx_qv_free_qve_identity(uint8_t * /*identity*/, uint8_t * /*chain*/, uint8_t * /*crl*/) {
    return explain(SGX_QL_ERROR_INVALID_PARAMETER, __func__, "no identity was given out");
}
