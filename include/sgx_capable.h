/* Whether enclaves can run here. The answer is about NestedSGX, and says nothing of SGX hardware. */
#ifndef _SGX_CAPABLE_H_
#define _SGX_CAPABLE_H_

#include "sgx_defs.h"
#include "sgx_error.h"

/* Only SGX_ENABLED and SGX_DISABLED_UNSUPPORTED_CPU occur. For the second, `nsgx info` gives the reason. */
typedef enum _sgx_device_status_t {
    SGX_ENABLED = 0,
    SGX_DISABLED_REBOOT_REQUIRED = 1,
    SGX_DISABLED_LEGACY_OS = 2,
    SGX_DISABLED = 3,
    SGX_DISABLED_SCI_AVAILABLE = 4,
    SGX_DISABLED_MANUAL_ENABLE = 5,
    SGX_DISABLED_HYPERV_ENABLED = 6,
    SGX_DISABLED_UNSUPPORTED_CPU = 7
} sgx_device_status_t;

NSGX_BEGIN_C

sgx_status_t sgx_is_capable(int *capable);
sgx_status_t sgx_cap_get_status(sgx_device_status_t *status);

/* There is nothing to enable, so this is sgx_cap_get_status. */
sgx_status_t sgx_cap_enable_device(sgx_device_status_t *status);

NSGX_END_C

#endif
