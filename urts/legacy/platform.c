#include "urts/legacy/refusal.h"

#include "sgx_tae_service_u.h"

#include <sgx_uae_platform.h>

#define NO_PLATFORM_SERVICES "trusted time and monotonic counters exist only in Intel's management engine"

sgx_status_t sgx_get_ps_cap(sgx_ps_cap_t *services) {
    if (!services)
        return SGX_ERROR_INVALID_PARAMETER;
    *services = (sgx_ps_cap_t){0, 0};
    return SGX_SUCCESS;
}

sgx_status_t create_session_ocall(uint32_t *session, uint8_t *first, uint32_t first_size, uint32_t timeout) {
    REFUSE(NO_PLATFORM_SERVICES);
}

sgx_status_t exchange_report_ocall(uint32_t session, uint8_t *second, uint32_t second_size, uint8_t *third,
                                   uint32_t third_size, uint32_t timeout) {
    REFUSE(NO_PLATFORM_SERVICES);
}

sgx_status_t close_session_ocall(uint32_t session, uint32_t timeout) {
    REFUSE(NO_PLATFORM_SERVICES);
}

sgx_status_t invoke_service_ocall(uint8_t *request, uint32_t request_size, uint8_t *reply,
                                  uint32_t reply_size, uint32_t timeout) {
    REFUSE(NO_PLATFORM_SERVICES);
}
