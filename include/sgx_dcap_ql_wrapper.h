/* libsgx_dcap_ql: turns an enclave's report into a quote. It asks the app's monitor, and needs no daemon. */
#ifndef _SGX_DCAP_QL_WRAPPER_H_
#define _SGX_DCAP_QL_WRAPPER_H_

#include "sgx_defs.h"
#include "sgx_pce.h"
#include "sgx_ql_lib_common.h"
#include "sgx_report.h"

NSGX_BEGIN_C

/* The target for sgx_create_report. */
quote3_error_t sgx_qe_get_target_info(sgx_target_info_t *target);

/* Every quote has the same size. */
quote3_error_t sgx_qe_get_quote_size(uint32_t *size);

/* Fills the rest of a larger buffer with zeros. SGX_QL_INVALID_REPORT if the report is not one that an
 * enclave of this user made for that target; SGX_QL_ERROR_BUSY if the host is throttling. */
quote3_error_t sgx_qe_get_quote(const sgx_report_t *report, uint32_t size, uint8_t *quote);

/* The rest manage Intel's enclaves. With none to manage, they check their arguments and change nothing. */

typedef enum {
    SGX_QL_QE3_PATH = 0,
    SGX_QL_PCE_PATH = 1,
    SGX_QL_QPL_PATH = 2,
    SGX_QL_IDE_PATH = 3
} sgx_ql_path_type_t;

quote3_error_t sgx_ql_set_path(sgx_ql_path_type_t kind, const char *path);
quote3_error_t sgx_qe_set_enclave_load_policy(sgx_ql_request_policy_t policy);
quote3_error_t sgx_qe_cleanup_by_policy(void);

NSGX_END_C

#endif
