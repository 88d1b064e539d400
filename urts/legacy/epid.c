#include "urts/legacy/refusal.h"

#include <sgx_uae_epid.h>

#define NO_EPID "EPID keys exist only for Intel's processors; use ECDSA quotes (sgx_uae_quote_ex.h)"

sgx_status_t sgx_get_extended_epid_group_id(uint32_t *group) {
    if (!group)
        return SGX_ERROR_INVALID_PARAMETER;
    *group = 0;
    return SGX_SUCCESS;
}

sgx_status_t sgx_init_quote(sgx_target_info_t *quoting_enclave, sgx_epid_group_id_t *group) {
    REFUSE(NO_EPID);
}

sgx_status_t sgx_calc_quote_size(const uint8_t *revocations, uint32_t revocations_size,
                                 uint32_t *quote_size) {
    REFUSE(NO_EPID);
}

sgx_status_t sgx_get_quote_size(const uint8_t *revocations, uint32_t *quote_size) {
    REFUSE(NO_EPID);
}

sgx_status_t sgx_get_quote(const sgx_report_t *report, sgx_quote_sign_type_t type, const sgx_spid_t *provider,
                           const sgx_quote_nonce_t *nonce, const uint8_t *revocations,
                           uint32_t revocations_size, sgx_report_t *qe_report, sgx_quote_t *quote,
                           uint32_t quote_size) {
    REFUSE(NO_EPID);
}

sgx_status_t sgx_report_attestation_status(const sgx_platform_info_t *platform, int attestation_status,
                                           sgx_update_info_bit_t *updates) {
    REFUSE(NO_EPID);
}

sgx_status_t sgx_check_update_status(const sgx_platform_info_t *platform, sgx_update_info_bit_t *updates,
                                     uint32_t config, uint32_t *status) {
    REFUSE(NO_EPID);
}
