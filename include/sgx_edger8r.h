/* The calls that code written by sgx_edger8r makes to cross the enclave's edge. */
#ifndef _SGX_EDGER8R_H_
#define _SGX_EDGER8R_H_

#include <stddef.h>

#include "sgx_defs.h"
#include "sgx_eid.h"
#include "sgx_error.h"

#ifdef __cplusplus
#define SGX_EXTERNC extern "C"
#else
#define SGX_EXTERNC
#endif

NSGX_BEGIN_C

/* In the app: runs ECALL number `index` on the marshalling structure `ms`, and serves its OCALLs from
 * `ocall_table`. The switchless form falls back to the ordinary one. */
sgx_status_t SGXAPI sgx_ecall(sgx_enclave_id_t eid, int index, const void *ocall_table, void *ms);
sgx_status_t SGXAPI sgx_ecall_switchless(sgx_enclave_id_t eid, int index, const void *ocall_table, void *ms);

/* In the enclave: memory that the app can read and write, for the arguments of the next OCALL.
 * NULL if there is no room. */
void *SGXAPI sgx_ocalloc(size_t size);

/* Releases everything that this thread got from sgx_ocalloc during the current ECALL. */
void SGXAPI sgx_ocfree(void);

/* In the enclave: runs OCALL number `index` on `ms`, which is NULL or lies outside the enclave. */
sgx_status_t SGXAPI sgx_ocall(unsigned int index, void *ms);
sgx_status_t SGXAPI sgx_ocall_switchless(unsigned int index, void *ms);

NSGX_END_C

#endif
