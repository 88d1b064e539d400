/* Intel's list of the signers that may launch enclaves (libsgx_launch). Here any signer may, and there is
 * no list.
 *
 * Every function here gives SGX_ERROR_SERVICE_UNAVAILABLE, says why on standard error the first time, and
 * writes nothing through its arguments. */
#ifndef _SGX_UAE_LAUNCH_H_
#define _SGX_UAE_LAUNCH_H_

#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_urts.h"

NSGX_BEGIN_C

sgx_status_t SGXAPI sgx_get_whitelist_size(uint32_t *size);
sgx_status_t SGXAPI sgx_get_whitelist(uint8_t *list, uint32_t size);
sgx_status_t SGXAPI sgx_register_wl_cert_chain(uint8_t *chain, uint32_t size);

NSGX_END_C

#endif
