/* libsgx_utls: the OCALLs of sgx_ttls.edl, and verifying outside an enclave. */
#include "aesm-shim/host_verifier.h"
#include "sgx_ttls_u.h"

#include <sgx_dcap_ql_wrapper.h>
#include <stdlib.h>

quote3_error_t sgx_tls_get_qe_target_info_ocall(sgx_target_info_t *target, size_t target_size) {
    return target_size == sizeof *target ? sgx_qe_get_target_info(target) : SGX_QL_ERROR_INVALID_PARAMETER;
}

quote3_error_t sgx_tls_get_quote_size_ocall(uint32_t *quote_size) {
    return sgx_qe_get_quote_size(quote_size);
}

quote3_error_t sgx_tls_get_quote_ocall(sgx_report_t *report, size_t report_size, uint8_t *quote,
                                       uint32_t quote_size) {
    return report_size == sizeof *report ? sgx_qe_get_quote(report, quote_size, quote)
                                         : SGX_QL_ERROR_INVALID_PARAMETER;
}

quote3_error_t tee_verify_certificate_with_evidence_host(const uint8_t *certificate, size_t size, time_t time,
                                                         sgx_ql_qv_result_t *result, uint8_t **supplemental,
                                                         uint32_t *supplemental_size) {
    return nsgx_qv_verify_certificate(certificate, size, time, result, supplemental, supplemental_size);
}

quote3_error_t tee_free_supplemental_data_host(uint8_t *supplemental) {
    free(supplemental);
    return SGX_QL_SUCCESS;
}
