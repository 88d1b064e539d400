/* The types that DCAP's headers take from those of Intel's certification enclave. There is no such enclave
 * here, so its functions are left out. */
#ifndef _SGX_PCE_H_
#define _SGX_PCE_H_

#include "sgx_key.h"
#include "sgx_report.h"

/* Whether Intel's enclaves stay loaded between calls. */
typedef enum _sgx_ql_request_policy {
    SGX_QL_PERSISTENT = 0,
    SGX_QL_EPHEMERAL = 1,
    SGX_QL_DEFAULT = 0
} sgx_ql_request_policy_t;

typedef struct __attribute__((packed)) _sgx_pce_info_t {
    sgx_isv_svn_t pce_isv_svn;
    uint16_t pce_id;
} sgx_pce_info_t;

#endif
