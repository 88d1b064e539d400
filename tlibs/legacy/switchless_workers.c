/* The ECALLs of sgx_tswitchless.edl, with which Intel's runtime starts its workers. HotCalls have none. */
#include "sgx_tswitchless_t.h"

sgx_status_t sl_init_switchless(void *workers) {
    (void)workers;
    return SGX_ERROR_FEATURE_NOT_SUPPORTED;
}

sgx_status_t sl_run_switchless_tworker(void) {
    return SGX_ERROR_FEATURE_NOT_SUPPORTED;
}
