/* The app's half of an ECALL, for the NAME_u.c files that sgx_edger8r writes.
 * Nothing here is a check: what is left unstaged reaches the trusted bridge as it is. */
#ifndef NSGX_EDGE_UNTRUSTED_H
#define NSGX_EDGE_UNTRUSTED_H

#include <errno.h>

#include "nsgx_edge.h"

/* Stages one buffer and what its elements point to. Elements are read only from the staged copy, since
 * a pointer that staging leaves alone may be invalid. */
NSGX_INLINE void nsgx_stage_buffer(nsgx_call_t *call, const nsgx_buffer_t *buffer, unsigned direction,
                                   unsigned depth) {
    char *staged;
    size_t element;
    size_t index;

    if ((buffer->flags & NSGX_OVERFLOWED) || depth > NSGX_MAX_DEPTH)
        return;
    staged = (char *)nsgx_call_stage(call, buffer->slot, buffer->size, direction);
    if (!staged || !buffer->member_count)
        return;
    for (element = 0; element < buffer->size / buffer->element_size; element++) {
        for (index = 0; index < buffer->member_count; index++) {
            nsgx_buffer_t member;
            buffer->describe_member(&member, staged + element * buffer->element_size, index);
            nsgx_stage_buffer(call, &member, direction, depth + 1);
        }
    }
}

/* Makes an ECALL. The buffers' slots lie in `ms`, which holds the result afterwards. */
NSGX_INLINE sgx_status_t nsgx_make_ecall(sgx_enclave_id_t enclave, int number, const void *ocall_table,
                                         void *ms, size_t ms_size, nsgx_buffer_t *buffers, size_t count) {
    nsgx_call_t call;
    char *staged;
    size_t index;
    sgx_status_t status = nsgx_call_begin(&call, enclave);

    if (status != SGX_SUCCESS)
        return status;
    staged = (char *)nsgx_call_stage_ms(&call, ms, ms_size);
    for (index = 0; staged && index < count; index++) {
        nsgx_buffer_t *buffer = &buffers[index];
        buffer->slot = staged + ((char *)buffer->slot - (char *)ms);
        nsgx_stage_buffer(&call, buffer, buffer->flags & (NSGX_IN | NSGX_OUT), 0);
    }
    return nsgx_call_finish(&call, number, ocall_table);
}

#endif
