/* Reports and keys (libsgx_tservice). Every operand must lie inside the enclave. */
#ifndef _SGX_UTILS_H_
#define _SGX_UTILS_H_

#include "sgx.h"
#include "sgx_defs.h"
#include "sgx_report2.h"

NSGX_BEGIN_C

/* Makes a report that `target` can verify. A null target or data counts as all zero. */
sgx_status_t sgx_create_report(const sgx_target_info_t *target, const sgx_report_data_t *data,
                               sgx_report_t *report);

/* This enclave's identity, in a report for no target. It stays valid for the enclave's life. */
const sgx_report_t *sgx_self_report(void);

/* What another enclave needs in order to make a report for this one. */
sgx_status_t sgx_self_target(sgx_target_info_t *target);

/* SGX_ERROR_MAC_MISMATCH unless the report was made for this enclave, on this machine, at this level. */
sgx_status_t sgx_verify_report(const sgx_report_t *report);

/* Only a processor with TDX can check a TDX report: a well-formed one gives
 * SGX_ERROR_FEATURE_NOT_SUPPORTED. */
sgx_status_t sgx_verify_report2(const sgx_report2_mac_struct_t *report);

/* Derives a key. After a failure `key` holds random bytes, so that ignoring it is not a known key. */
sgx_status_t sgx_get_key(const sgx_key_request_t *request, sgx_key_128bit_t *key);

NSGX_END_C

#endif
