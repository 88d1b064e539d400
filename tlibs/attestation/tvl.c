/* Intel's verification functions inside an enclave. The verdict is reached here, under the measured policy:
 * one that the app reached would let it approve anything. */
#include "quote-verify/core/dcap.h"
#include "trts/runtime.h"

#include <sgx_dcap_tvl.h>
#include <sgx_trts.h>
#include <sgx_ttls.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NULL without memory, which only makes verifying slower. */
static nsgx_evidence_cache_t *shared_cache(void) {
    static nsgx_evidence_cache_t *shared;
    nsgx_evidence_cache_t *known = __atomic_load_n(&shared, __ATOMIC_ACQUIRE);
    if (known != NULL)
        return known;
    nsgx_evidence_cache_t *made = nsgx_evidence_cache_create();
    if (__atomic_compare_exchange_n(&shared, &known, made, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return made;
    nsgx_evidence_cache_free(made);
    return known;
}

static void log_refusal(const nsgx_result_t *found) {
    char line[sizeof found->findings[0].detail + 64];
    if (found->verdict != NSGX_REFUSED || found->failed == NSGX_CHECK_COUNT)
        return;
    snprintf(line, sizeof line, "nsgx_enclave_policy refused a quote (%s): %s",
             nsgx_check_name(found->failed), found->findings[found->failed].detail);
    nsgx_debug_log(line);
}

/* The app could change its own memory between two of the verifier's reads. */
static bool is_private(const void *bytes, size_t size) {
    return bytes != NULL && sgx_is_within_enclave(bytes, size);
}

quote3_error_t sgx_tvl_verify_qve_report_and_identity(const uint8_t *quote, uint32_t size,
                                                      const sgx_ql_qe_report_info_t *report_info, time_t time,
                                                      uint32_t expired, sgx_ql_qv_result_t result,
                                                      const uint8_t *supplemental, uint32_t supplemental_size,
                                                      sgx_isv_svn_t threshold) {
    (void)report_info;
    (void)threshold;
    sgx_ql_qv_supplemental_t our_supplemental;
    const bool has_supplemental = supplemental != NULL || supplemental_size != 0;
    if (!is_private(quote, size) || (has_supplemental && (!is_private(supplemental, supplemental_size) ||
                                                          supplemental_size < sizeof our_supplemental)))
        return SGX_QL_ERROR_INVALID_PARAMETER;

    nsgx_result_t found;
    nsgx_verify_quote_ex(&nsgx_enclave_policy, &nsgx_enclave_tpm_policy, shared_cache(), quote, size, time,
                         &found, NULL);
    log_refusal(&found);
    sgx_ql_qv_result_t our_result;
    const quote3_error_t error = nsgx_dcap_verdict(&found, &our_result, &our_supplemental);
    if (error != SGX_QL_SUCCESS)
        return error;
    if (result != our_result || expired != 0 ||
        (has_supplemental &&
         memcmp(supplemental, (const uint8_t *)&our_supplemental, sizeof our_supplemental) != 0)) {
        nsgx_debug_log("the app's verdict on a quote is not the one that this enclave reaches");
        return SGX_QL_ERROR_REPORT;
    }
    return SGX_QL_SUCCESS;
}

quote3_error_t tee_verify_certificate_with_evidence(const uint8_t *certificate, size_t size, time_t time,
                                                    sgx_ql_qv_result_t *result, uint8_t **supplemental,
                                                    uint32_t *supplemental_size) {
    if (result != NULL)
        *result = SGX_QL_QV_RESULT_UNSPECIFIED;
    if (!is_private(certificate, size) || result == NULL || supplemental == NULL || supplemental_size == NULL)
        return SGX_QL_ERROR_INVALID_PARAMETER;
    nsgx_result_t found;
    nsgx_verify_tls_certificate_ex(&nsgx_enclave_policy, &nsgx_enclave_tpm_policy, shared_cache(),
                                   certificate, size, time, &found, NULL);
    log_refusal(&found);
    return nsgx_tls_verdict(&found, result, supplemental, supplemental_size);
}

quote3_error_t tee_free_supplemental_data(uint8_t *supplemental) {
    free(supplemental);
    return SGX_QL_SUCCESS;
}
