/* libsgx_utls: attested TLS certificates, outside an enclave. Link libsgx_dcap_ql and
 * libsgx_dcap_quoteverify after it. */
#ifndef _SGX_UTLS_H_
#define _SGX_UTLS_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_ql_quote.h"
#include "sgx_qve_header.h"

NSGX_BEGIN_C

/* As the functions of sgx_ttls.h, under the policy that sgx_dcap_quoteverify.h describes. */
quote3_error_t SGXAPI tee_verify_certificate_with_evidence_host(const uint8_t *certificate, size_t size,
                                                                time_t time, sgx_ql_qv_result_t *result,
                                                                uint8_t **supplemental,
                                                                uint32_t *supplemental_size);
quote3_error_t SGXAPI tee_free_supplemental_data_host(uint8_t *supplemental);

NSGX_END_C

#endif
