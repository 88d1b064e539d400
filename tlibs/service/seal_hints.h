/* Lets a debug enclave say why a blob does not open. A blob does not record who sealed it, so a debug
 * enclave spends half of the random KEYID on short fingerprints of its identity. In a release enclave these
 * functions do nothing: its KEYID is all random, and its failures are silent. */
#pragma once

#include <sgx_error.h>
#include <sgx_key.h>

/* Completes a request whose KEYID is random. */
void nsgx_add_seal_hints(sgx_key_request_t *request);

/* Each logs the cause. A null request stands for a header that no sealing function writes. */
void nsgx_explain_unseal_failure(const sgx_key_request_t *request, sgx_status_t status);
void nsgx_explain_seal_failure(void);
