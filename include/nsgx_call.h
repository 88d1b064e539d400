/* What sgx_edger8r's untrusted proxies call to place an ECALL's arguments in the marshalling buffer.
 * Applications have no need of it.
 *
 *     nsgx_call_t call;
 *     ms_f_t *staged;
 *     status = nsgx_call_begin(&call, eid);
 *     if (status != SGX_SUCCESS) return status;
 *     staged = nsgx_call_stage_ms(&call, &ms, sizeof ms);
 *     if (staged) nsgx_call_stage(&call, &staged->ms_buffer, size, NSGX_IN);
 *     status = nsgx_call_finish(&call, index, &ocall_table);
 *
 * Staging only saves time. A pointer that is not staged reaches the enclave as it is, and the trusted
 * bridge judges it. */
#ifndef NSGX_CALL_H
#define NSGX_CALL_H

#include <stddef.h>

#include "sgx_defs.h"
#include "sgx_eid.h"
#include "sgx_error.h"

NSGX_BEGIN_C

#define NSGX_IN 1U
#define NSGX_OUT 2U

/* Private to libsgx_urts. */
typedef struct nsgx_call {
    void *opaque[12];
} nsgx_call_t;

/* Reserves an enclave thread. After success the same app thread must call nsgx_call_finish. */
sgx_status_t nsgx_call_begin(nsgx_call_t *call, sgx_enclave_id_t enclave);

/* Names the call's `ms` structure, before any buffer. Returns its staged copy, or NULL if the enclave is
 * to use the original, in which case there is nothing more to stage. */
void *nsgx_call_stage_ms(nsgx_call_t *call, void *ms, size_t size);

/* `slot` is the address of a pointer inside memory that this call has already staged. Stages the `size`
 * bytes it points to and redirects it. Returns the copy, whose own pointers may be staged in turn, or
 * NULL if the pointer was left alone: null, empty, inside the enclave, or too large. */
void *nsgx_call_stage(nsgx_call_t *call, const void *slot, size_t size, unsigned direction);

/* Makes the ECALL. On success, restores every redirected pointer, then copies `ms` and the NSGX_OUT
 * buffers back in the order they were staged. */
sgx_status_t nsgx_call_finish(nsgx_call_t *call, int index, const void *ocall_table);

NSGX_END_C

#endif
