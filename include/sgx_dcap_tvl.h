/* libsgx_dcap_tvl: lets an enclave check the app's verdict on a quote. Allow 1 MiB of heap. */
#ifndef _SGX_DCAP_TVL_H_
#define _SGX_DCAP_TVL_H_

#include "sgx_defs.h"
#include "sgx_ql_quote.h"
#include "sgx_qve_header.h"

NSGX_BEGIN_C

/* Verifies the quote here, under nsgx_enclave_policy (nsgx_verify.h), as of `time`. Succeeds only if that
 * accepts it, and `expired`, `result` and any `supplemental` are what this enclave finds too. The report and
 * the threshold concern Intel's verification enclave, and are not used. Buffers lie inside the enclave. */
quote3_error_t sgx_tvl_verify_qve_report_and_identity(const uint8_t *quote, uint32_t size,
                                                      const sgx_ql_qe_report_info_t *report_info, time_t time,
                                                      uint32_t expired, sgx_ql_qv_result_t result,
                                                      const uint8_t *supplemental, uint32_t supplemental_size,
                                                      sgx_isv_svn_t threshold);

NSGX_END_C

#endif
