/* Asking whether trusted time and monotonic counters exist (libsgx_platform). They do not. */
#ifndef _SGX_UAE_PLATFORM_H_
#define _SGX_UAE_PLATFORM_H_

#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_urts.h"

typedef struct _sgx_ps_cap_t {
    uint32_t ps_cap0; /* the bits below */
    uint32_t ps_cap1;
} sgx_ps_cap_t;

#define PS_CAP_TRUSTED_TIME 0x1
#define PS_CAP_MONOTONIC_COUNTER 0x2

#define SGX_IS_TRUSTED_TIME_AVAILABLE(services) (((services).ps_cap0 & PS_CAP_TRUSTED_TIME) != 0)
#define SGX_IS_MONOTONIC_COUNTER_AVAILABLE(services) (((services).ps_cap0 & PS_CAP_MONOTONIC_COUNTER) != 0)

NSGX_BEGIN_C

/* Succeeds, with no bit set. */
sgx_status_t SGXAPI sgx_get_ps_cap(sgx_ps_cap_t *services);

NSGX_END_C

#endif
