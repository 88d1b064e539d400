/* libsgx_capable. */
#include "urts/machine.h"

#pragma GCC visibility push(default)
#include <sgx_capable.h>
#pragma GCC visibility pop

sgx_status_t sgx_is_capable(int *capable) {
    if (!capable)
        return SGX_ERROR_INVALID_PARAMETER;
    *capable = nsgx_machine_problem() == NULL;
    return SGX_SUCCESS;
}

sgx_status_t sgx_cap_get_status(sgx_device_status_t *status) {
    if (!status)
        return SGX_ERROR_INVALID_PARAMETER;
    *status = nsgx_machine_problem() ? SGX_DISABLED_UNSUPPORTED_CPU : SGX_ENABLED;
    return SGX_SUCCESS;
}

sgx_status_t sgx_cap_enable_device(sgx_device_status_t *status) {
    return sgx_cap_get_status(status);
}
