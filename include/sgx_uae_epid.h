/* EPID attestation (libsgx_epid), which needs a key that only Intel can issue, to its own processors.
 *
 * Every function but the first gives SGX_ERROR_SERVICE_UNAVAILABLE, says why on standard error the first
 * time, and writes nothing through its arguments. Use ECDSA quotes instead. */
#ifndef _SGX_UAE_EPID_H_
#define _SGX_UAE_EPID_H_

#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_quote.h"
#include "sgx_urts.h"

NSGX_BEGIN_C

/* Gives 0, the default, which is no evidence of anything. Programs send it ahead of ECDSA exchanges too. */
sgx_status_t SGXAPI sgx_get_extended_epid_group_id(uint32_t *group);

sgx_status_t SGXAPI sgx_init_quote(sgx_target_info_t *quoting_enclave, sgx_epid_group_id_t *group);

sgx_status_t SGXAPI sgx_calc_quote_size(const uint8_t *revocations, uint32_t revocations_size,
                                        uint32_t *quote_size);
SGX_DEPRECATED sgx_status_t SGXAPI sgx_get_quote_size(const uint8_t *revocations, uint32_t *quote_size);

sgx_status_t SGXAPI sgx_get_quote(const sgx_report_t *report, sgx_quote_sign_type_t type,
                                  const sgx_spid_t *provider, const sgx_quote_nonce_t *nonce,
                                  const uint8_t *revocations, uint32_t revocations_size,
                                  sgx_report_t *qe_report, sgx_quote_t *quote, uint32_t quote_size);

sgx_status_t SGXAPI sgx_report_attestation_status(const sgx_platform_info_t *platform, int attestation_status,
                                                  sgx_update_info_bit_t *updates);
sgx_status_t SGXAPI sgx_check_update_status(const sgx_platform_info_t *platform,
                                            sgx_update_info_bit_t *updates, uint32_t config,
                                            uint32_t *status);

NSGX_END_C

#endif
