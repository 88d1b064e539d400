/* libsgx_dcap_quoteverify: Intel's verification functions, for NestedSGX's quotes.
 *
 * They take no policy, so it comes from the file that NSGX_VERIFY_POLICY names, or else from
 * /etc/nestedsgx/policy.json. Without one, every quote is refused. Causes go to standard error. */
#ifndef _SGX_DCAP_QV_H_
#define _SGX_DCAP_QV_H_

#include "sgx_defs.h"
#include "sgx_ql_quote.h"
#include "sgx_qve_header.h"

NSGX_BEGIN_C

/* Succeeds only if the policy accepts the quote as of `time`. `expired` is 0 then, and 1 otherwise.
 * `collateral` is not read, and the report in `report_info` is cleared; both may be NULL, and so may
 * `supplemental`, which otherwise gets an sgx_ql_qv_supplemental_t. */
quote3_error_t sgx_qv_verify_quote(const uint8_t *quote, uint32_t size,
                                   const sgx_ql_qve_collateral_t *collateral, time_t time, uint32_t *expired,
                                   sgx_ql_qv_result_t *result, sgx_ql_qe_report_info_t *report_info,
                                   uint32_t supplemental_size, uint8_t *supplemental);
quote3_error_t sgx_qv_get_quote_supplemental_data_size(uint32_t *size);

/* The same two, under their newer names. */
quote3_error_t tee_verify_quote(const uint8_t *quote, uint32_t size, const uint8_t *collateral, time_t time,
                                uint32_t *expired, sgx_ql_qv_result_t *result,
                                sgx_ql_qe_report_info_t *report_info,
                                tee_supp_data_descriptor_t *supplemental);
quote3_error_t tee_get_supplemental_data_version_and_size(const uint8_t *quote, uint32_t quote_size,
                                                          uint32_t *version, uint32_t *size);

/* Gives an sgx_ql_qve_collateral_t with no items, since a quote and the policy hold all that is needed. */
quote3_error_t tee_qv_get_collateral(const uint8_t *quote, uint32_t quote_size, uint8_t **collateral,
                                     uint32_t *size);
quote3_error_t tee_qv_free_collateral(uint8_t *collateral);

/* These manage Intel's verification enclave. They check their arguments and change nothing. */

typedef enum {
    SGX_QV_QVE_PATH = 0,
    SGX_QV_QPL_PATH = 1
} sgx_qv_path_type_t;

quote3_error_t sgx_qv_set_path(sgx_qv_path_type_t kind, const char *path);
quote3_error_t sgx_qv_set_enclave_load_policy(sgx_ql_request_policy_t policy);

/* These ask for what only Intel's platforms have, and fail with the reason. */
quote3_error_t tee_get_fmspc_from_quote(const uint8_t *quote, uint32_t quote_size, uint8_t *fmspc,
                                        uint32_t size);
quote3_error_t sgx_qv_get_qve_identity(uint8_t **identity, uint32_t *identity_size, uint8_t **chain,
                                       uint32_t *chain_size, uint8_t **crl, uint16_t *crl_size);
quote3_error_t sgx_qv_free_qve_identity(uint8_t *identity, uint8_t *chain, uint8_t *crl);

NSGX_END_C

#endif
