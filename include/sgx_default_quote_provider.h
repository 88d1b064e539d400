/* libdcap_quoteprov, which here is another name for libsgx_dcap_quoteverify. The functions that reach
 * Intel's certificate service are left out. */
#ifndef _SGX_DCAP_QPL_H_
#define _SGX_DCAP_QPL_H_

#include "sgx_defs.h"
#include "sgx_ql_lib_common.h"

NSGX_BEGIN_C

/* Sends the causes of failed verifications to `callback` in place of standard error; NULL undoes that.
 * All of them are errors, so `level` changes nothing. */
quote3_error_t sgx_ql_set_logging_callback(sgx_ql_logging_callback_t callback, sgx_ql_log_level_t level
#ifdef __cplusplus
                                                                               = SGX_QL_LOG_ERROR
#endif
);

NSGX_END_C

#endif
