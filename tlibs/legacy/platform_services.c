/* sgx_tae_service.h. No session can be made, so the rest fail as they always did without one. */
#include "trts/runtime.h"

#include <sgx_tae_service.h>

static sgx_status_t refuse(sgx_status_t status) {
    nsgx_debug_log("trusted time and monotonic counters exist only in Intel's management engine");
    return status;
}

sgx_status_t sgx_create_pse_session(void) {
    return refuse(SGX_ERROR_SERVICE_UNAVAILABLE);
}

sgx_status_t sgx_close_pse_session(void) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}

sgx_status_t sgx_get_ps_sec_prop(sgx_ps_sec_prop_desc_t *properties) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}

sgx_status_t sgx_get_ps_sec_prop_ex(sgx_ps_sec_prop_desc_ex_t *properties) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}

sgx_status_t sgx_get_trusted_time(sgx_time_t *seconds, sgx_time_source_nonce_t *source) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}

sgx_status_t sgx_create_monotonic_counter(sgx_mc_uuid_t *counter, uint32_t *value) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}

sgx_status_t sgx_create_monotonic_counter_ex(uint16_t policy, const sgx_attributes_t *attribute_mask,
                                             sgx_mc_uuid_t *counter, uint32_t *value) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}

sgx_status_t sgx_read_monotonic_counter(const sgx_mc_uuid_t *counter, uint32_t *value) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}

sgx_status_t sgx_increment_monotonic_counter(const sgx_mc_uuid_t *counter, uint32_t *value) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}

sgx_status_t sgx_destroy_monotonic_counter(const sgx_mc_uuid_t *counter) {
    return refuse(SGX_ERROR_AE_SESSION_INVALID);
}
