/* libsgx_dcap_ql. */
#include <nsgx_quote.h>
#include <sgx_dcap_ql_wrapper.h>
#include <stddef.h>

static quote3_error_t dcap_error(sgx_status_t status) {
    switch (status) {
    case SGX_SUCCESS:
        return SGX_QL_SUCCESS;
    case SGX_ERROR_INVALID_PARAMETER:
        return SGX_QL_ERROR_INVALID_PARAMETER;
    case SGX_ERROR_OUT_OF_MEMORY:
        return SGX_QL_ERROR_OUT_OF_MEMORY;
    case SGX_ERROR_MAC_MISMATCH:
        return SGX_QL_INVALID_REPORT;
    case SGX_ERROR_BUSY:
        return SGX_QL_ERROR_BUSY;
    case SGX_ERROR_NO_DEVICE:
        return SGX_QL_NO_DEVICE;
    case SGX_ERROR_UNEXPECTED:
        return SGX_QL_ERROR_UNEXPECTED;
    default:
        return SGX_QL_SERVICE_UNAVAILABLE;
    }
}

quote3_error_t sgx_qe_get_target_info(sgx_target_info_t *target) {
    return dcap_error(nsgx_get_quote_target(target, NULL));
}

quote3_error_t sgx_qe_get_quote_size(uint32_t *size) {
    if (size == NULL)
        return SGX_QL_ERROR_INVALID_PARAMETER;
    *size = NSGX_QUOTE_SIZE;
    return SGX_QL_SUCCESS;
}

quote3_error_t sgx_qe_get_quote(const sgx_report_t *report, uint32_t size, uint8_t *quote) {
    return dcap_error(nsgx_get_quote(report, NULL, NULL, quote, size));
}

quote3_error_t sgx_ql_set_path(sgx_ql_path_type_t kind, const char *path) {
    return kind <= SGX_QL_IDE_PATH && path != NULL ? SGX_QL_SUCCESS : SGX_QL_ERROR_INVALID_PARAMETER;
}

quote3_error_t sgx_qe_set_enclave_load_policy(sgx_ql_request_policy_t policy) {
    return policy <= SGX_QL_EPHEMERAL ? SGX_QL_SUCCESS : SGX_QL_UNSUPPORTED_LOADING_POLICY;
}

quote3_error_t sgx_qe_cleanup_by_policy(void) {
    return SGX_QL_SUCCESS;
}
