/* The verifier's result in the terms of Intel's DCAP interface, the same on a host and in an enclave. */
#ifndef NSGX_CORE_DCAP_H
#define NSGX_CORE_DCAP_H

#include <nsgx_verify.h>
#include <sgx_defs.h>
#include <sgx_ql_lib_common.h>
#include <sgx_qve_header.h>

#define NSGX_SUPPLEMENTAL_MAJOR 3
#define NSGX_SUPPLEMENTAL_MINOR 1

NSGX_BEGIN_C

/* A refusal gives both an error and a result that no caller tolerates, since callers check either one.
 * `supplemental` is filled in every case, padding included. */
quote3_error_t nsgx_dcap_verdict(const nsgx_result_t *found, sgx_ql_qv_result_t *result,
                                 sgx_ql_qv_supplemental_t *supplemental);

/* The same for the attested TLS functions, which allocate the supplemental data on success. */
quote3_error_t nsgx_tls_verdict(const nsgx_result_t *found, sgx_ql_qv_result_t *result,
                                uint8_t **supplemental, uint32_t *supplemental_size);

NSGX_END_C

#endif
