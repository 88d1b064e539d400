/* libsgx_ttls: attested TLS certificates, inside an enclave. Import sgx_ttls.edl, and allow 1 MiB of heap. */
#ifndef _SGX_TTLS_H_
#define _SGX_TTLS_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_ql_quote.h"
#include "sgx_qve_header.h"

NSGX_BEGIN_C

/* Makes a self-signed DER certificate that holds a quote of this enclave over the certificate's key.
 * `subject` is like "CN=server,O=Example". The keys are a pair, RSA or EC, in PEM. */
quote3_error_t SGXAPI tee_get_certificate_with_evidence(const unsigned char *subject,
                                                        const uint8_t *private_key, size_t private_size,
                                                        const uint8_t *public_key, size_t public_size,
                                                        uint8_t **certificate, size_t *certificate_size);
quote3_error_t SGXAPI tee_free_certificate(uint8_t *certificate);

/* Succeeds only if nsgx_enclave_policy (nsgx_verify.h) accepts such a certificate as of `time`. It then
 * allocates an sgx_ql_qv_supplemental_t. */
quote3_error_t SGXAPI tee_verify_certificate_with_evidence(const uint8_t *certificate, size_t size,
                                                           time_t time, sgx_ql_qv_result_t *result,
                                                           uint8_t **supplemental,
                                                           uint32_t *supplemental_size);
quote3_error_t SGXAPI tee_free_supplemental_data(uint8_t *supplemental);

NSGX_END_C

#endif
