/* The enclave's half of ECALLs and OCALLs, for the NAME_t.c files that sgx_edger8r writes.
 *
 * The app can change shared memory at any moment. So every read of it is nsgx_read_once, into private
 * memory, and only the private bytes are checked and used. Pointers and sizes for the way back come from
 * the private nsgx_copy_t records. A structure with pointers is rewritten in a private scratch element,
 * so that the enclave's addresses are never in shared memory, even briefly. */
#ifndef NSGX_EDGE_TRUSTED_H
#define NSGX_EDGE_TRUSTED_H

#include <errno.h>
#include <stdlib.h>

#include "nsgx_edge.h"
#include "nsgx_hot.h"
#include "sgx_lfence.h"
#include "sgx_trts.h"

/* Zeroes the padding of a value whose type the EDL does not define, where the compiler can (GCC 11 on).
 * GCC refuses a type with a flexible array member; to pass one by value, define this as empty. */
#if !defined(NSGX_CLEAR_PADDING) && defined(__has_builtin)
#if __has_builtin(__builtin_clear_padding)
#define NSGX_CLEAR_PADDING(address) __builtin_clear_padding(address)
#endif
#endif
#ifndef NSGX_CLEAR_PADDING
#define NSGX_CLEAR_PADDING(address) ((void)(address))
#endif

/* Zeroes from the end of one member up to `next`: the following member, or the structure's end. */
#define NSGX_CLEAR_GAP(member, next)                                                                         \
    __builtin_memset((char *)&(member) + sizeof(member), 0,                                                  \
                     (size_t)((char *)(next) - (char *)&(member)) - sizeof(member))

NSGX_INLINE void nsgx_clear_long_double(long double *value) {
    const size_t significant_bytes = 10;
    __builtin_memset((char *)value + significant_bytes, 0, sizeof *value - significant_bytes);
}

/* The head of a heap block that lasts until the call ends. */
typedef struct nsgx_block {
    struct nsgx_block *next;
} __attribute__((__aligned__(16))) nsgx_block_t;

/* The buffers of one call in flight. */
typedef struct nsgx_transfer {
    int is_ecall; /* originals are the app's and copies the enclave's; for an OCALL, the reverse */
    sgx_status_t status;
    nsgx_block_t *blocks;
    nsgx_buffer_t *buffers;
    size_t count;
} nsgx_transfer_t;

/* The barrier stops the compiler from reading `source` again in place of `target`. */
NSGX_INLINE void nsgx_read_once(void *target, const void *source, size_t size) {
    __builtin_memcpy(target, source, size);
    __asm__ __volatile__("" : : "r"(target) : "memory");
}

NSGX_INLINE void *nsgx_load_pointer(const void *slot) {
    void *pointer;
    __builtin_memcpy(&pointer, slot, sizeof pointer);
    return pointer;
}

NSGX_INLINE void nsgx_store_pointer(void *slot, void *pointer) {
    __builtin_memcpy(slot, &pointer, sizeof pointer);
}

/* The steps below return 1, or 0 with the cause in the transfer's status. */
NSGX_INLINE int nsgx_refuse(nsgx_transfer_t *transfer, sgx_status_t status) {
    transfer->status = status;
    return 0;
}

NSGX_INLINE void *nsgx_allocate_private(nsgx_transfer_t *transfer, size_t size) {
    nsgx_block_t *block = NULL;

    if (!__builtin_add_overflow(size, sizeof *block, &size))
        block = (nsgx_block_t *)malloc(size);
    if (!block)
        return NULL;
    block->next = transfer->blocks;
    transfer->blocks = block;
    return block + 1;
}

/* Checks that a buffer lies wholly on the caller's side and holds whole elements, and starts its record. */
NSGX_INLINE int nsgx_admit(nsgx_transfer_t *transfer, const nsgx_buffer_t *buffer, nsgx_copy_t *copy) {
    void *original = nsgx_load_pointer(buffer->slot);

    copy->original = original;
    copy->address = NULL;
    copy->size = original ? buffer->size : 0;
    copy->members = NULL;
    if ((buffer->flags & NSGX_OVERFLOWED) && (original || transfer->is_ecall))
        return nsgx_refuse(transfer, SGX_ERROR_INVALID_PARAMETER);
    if (!original)
        return 1;
    if (buffer->element_size > 1 && copy->size % buffer->element_size != 0)
        return nsgx_refuse(transfer, SGX_ERROR_INVALID_PARAMETER);
    if (transfer->is_ecall ? !sgx_is_outside_enclave(original, copy->size)
                           : !sgx_is_within_enclave(original, copy->size))
        return nsgx_refuse(transfer, SGX_ERROR_INVALID_PARAMETER);
    return 1;
}

/* Ends a private string at its last element. Returns its size up to the first terminator. */
NSGX_INLINE size_t nsgx_terminate(void *string, size_t size, size_t element_size) {
    __builtin_memset((char *)string + size - element_size, 0, element_size);
    return element_size == 1 ? nsgx_string_size(string) : nsgx_wide_string_size(string);
}

NSGX_INLINE void *nsgx_scratch_element(const nsgx_buffer_t *buffer, const nsgx_copy_t *copy) {
    return copy->members + copy->size / buffer->element_size * buffer->member_count;
}

NSGX_INLINE int nsgx_send_elements(nsgx_transfer_t *transfer, const nsgx_buffer_t *buffer, nsgx_copy_t *copy,
                                   unsigned depth);

/* Copies an admitted buffer to the callee's side and points its slot at the copy. */
NSGX_INLINE int nsgx_send(nsgx_transfer_t *transfer, const nsgx_buffer_t *buffer, nsgx_copy_t *copy,
                          unsigned depth) {
    const size_t size = copy->size;

    /* As with Intel's tool, an empty buffer arrives as NULL, unless it is a parameter of an OCALL. */
    if (!copy->original || (size == 0 && (transfer->is_ecall || depth > 0))) {
        nsgx_store_pointer(buffer->slot, NULL);
        return 1;
    }
    if (depth > NSGX_MAX_DEPTH)
        return nsgx_refuse(transfer, SGX_ERROR_INVALID_PARAMETER);
    copy->address = transfer->is_ecall ? nsgx_allocate_private(transfer, size) : sgx_ocalloc(size ? size : 1);
    if (!copy->address)
        return nsgx_refuse(transfer, SGX_ERROR_OUT_OF_MEMORY);
    nsgx_store_pointer(buffer->slot, copy->address);

    if (buffer->member_count)
        return nsgx_send_elements(transfer, buffer, copy, depth);
    if (buffer->flags & NSGX_IN)
        nsgx_read_once(copy->address, copy->original, size);
    else
        __builtin_memset(copy->address, 0, size);
    /* Intel's bridges give this code for a string that is shorter than its stated size. */
    if ((buffer->flags & NSGX_STRING) && transfer->is_ecall &&
        nsgx_terminate(copy->address, size, buffer->element_size) != size)
        return nsgx_refuse(transfer, SGX_ERROR_UNEXPECTED);
    return 1;
}

NSGX_INLINE int nsgx_send_elements(nsgx_transfer_t *transfer, const nsgx_buffer_t *buffer, nsgx_copy_t *copy,
                                   unsigned depth) {
    const size_t step = buffer->element_size;
    nsgx_copy_t *record;
    void *scratch;
    size_t needed;
    size_t offset;
    size_t index;

    if (!__builtin_mul_overflow(copy->size / step, buffer->member_count * sizeof *record, &needed) &&
        !__builtin_add_overflow(needed, step, &needed))
        copy->members = (nsgx_copy_t *)nsgx_allocate_private(transfer, needed);
    if (!copy->members)
        return nsgx_refuse(transfer, SGX_ERROR_OUT_OF_MEMORY);
    record = copy->members;
    scratch = nsgx_scratch_element(buffer, copy);

    for (offset = 0; offset < copy->size; offset += step) {
        nsgx_read_once(scratch, (char *)copy->original + offset, step);
        for (index = 0; index < buffer->member_count; index++, record++) {
            nsgx_buffer_t member;
            buffer->describe_member(&member, scratch, index);
            if (!nsgx_admit(transfer, &member, record))
                return 0;
            sgx_lfence();
            if (!nsgx_send(transfer, &member, record, depth + 1))
                return 0;
        }
        __builtin_memcpy((char *)copy->address + offset, scratch, step);
    }
    return 1;
}

NSGX_INLINE int nsgx_return_member(nsgx_transfer_t *transfer, const nsgx_buffer_t *member,
                                   const nsgx_copy_t *copy);

/* Copies the callee's `size` bytes at `source` over the original, which holds at least as many. */
NSGX_INLINE int nsgx_return(nsgx_transfer_t *transfer, const nsgx_buffer_t *buffer, const nsgx_copy_t *copy,
                            void *source, size_t size) {
    const size_t step = buffer->element_size;
    const nsgx_copy_t *record = copy->members;
    void *scratch;
    size_t offset;
    size_t index;

    if (!record) {
        /* The original of an OCALL's string keeps its own terminator. */
        if (buffer->flags & NSGX_STRING)
            size = transfer->is_ecall ? nsgx_terminate(source, size, step) : size - step;
        nsgx_read_once(copy->original, source, size);
        return 1;
    }
    scratch = nsgx_scratch_element(buffer, copy);
    for (offset = 0; offset < size; offset += step) {
        nsgx_read_once(scratch, (char *)source + offset, step);
        for (index = 0; index < buffer->member_count; index++, record++) {
            nsgx_buffer_t member;
            buffer->describe_member(&member, scratch, index);
            if (!nsgx_return_member(transfer, &member, record))
                return 0;
            nsgx_store_pointer(member.slot, record->original);
        }
        __builtin_memcpy((char *)copy->original + offset, scratch, step);
    }
    return 1;
}

/* A callee may shrink a member but not grow it. The enclave may also point it at other enclave memory. */
NSGX_INLINE int nsgx_return_member(nsgx_transfer_t *transfer, const nsgx_buffer_t *member,
                                   const nsgx_copy_t *copy) {
    void *source = nsgx_load_pointer(member->slot);

    if (transfer->is_ecall ? !source : !copy->original)
        return 1;
    if ((member->flags & NSGX_OVERFLOWED) || member->size > copy->size ||
        member->size % member->element_size != 0)
        return nsgx_refuse(transfer, SGX_ERROR_INVALID_PARAMETER);
    if (member->size == 0)
        return 1;
    if (transfer->is_ecall ? !sgx_is_within_enclave(source, member->size) : source != copy->address)
        return nsgx_refuse(transfer, SGX_ERROR_INVALID_PARAMETER);
    sgx_lfence();
    return nsgx_return(transfer, member, copy, source, member->size);
}

/* Checks and copies a call's buffers. Whatever it returns, nsgx_transfer_end must follow. */
NSGX_INLINE int nsgx_transfer_begin(nsgx_transfer_t *transfer, int is_ecall, nsgx_buffer_t *buffers,
                                    size_t count) {
    size_t index;

    transfer->is_ecall = is_ecall;
    transfer->status = SGX_SUCCESS;
    transfer->blocks = NULL;
    transfer->buffers = buffers;
    transfer->count = count;
    for (index = 0; index < count; index++) {
        if (!nsgx_admit(transfer, &buffers[index], &buffers[index].copy))
            return 0;
    }
    if (is_ecall)
        sgx_lfence();
    for (index = 0; index < count; index++) {
        if (!nsgx_send(transfer, &buffers[index], &buffers[index].copy, 0))
            return 0;
    }
    return 1;
}

/* Copies the NSGX_OUT buffers back if all has gone well, frees the copies and returns the call's status. */
NSGX_INLINE sgx_status_t nsgx_transfer_end(nsgx_transfer_t *transfer) {
    size_t index;

    for (index = 0; index < transfer->count && transfer->status == SGX_SUCCESS; index++) {
        const nsgx_buffer_t *buffer = &transfer->buffers[index];
        if ((buffer->flags & NSGX_OUT) && buffer->copy.size != 0)
            nsgx_return(transfer, buffer, &buffer->copy, buffer->copy.address, buffer->copy.size);
    }
    while (transfer->blocks) {
        nsgx_block_t *block = transfer->blocks;
        transfer->blocks = block->next;
        free(block);
    }
    return transfer->status;
}

/* Takes a private copy of an ECALL's marshalling structure. Returns 0 unless it lies outside. */
NSGX_INLINE int nsgx_fetch_ms(void *ms, const void *shared, size_t size) {
    if (!shared || !sgx_is_outside_enclave(shared, size))
        return 0;
    sgx_lfence();
    nsgx_read_once(ms, shared, size);
    return 1;
}

NSGX_INLINE int nsgx_accept_ecall(nsgx_transfer_t *transfer, nsgx_buffer_t *buffers, size_t count) {
    return nsgx_transfer_begin(transfer, 1, buffers, count);
}

/* Makes an OCALL through `leave`. The buffers' slots lie in the private `ms`, whose first `reply_size`
 * bytes hold the result afterwards. */
NSGX_INLINE sgx_status_t nsgx_make_ocall(sgx_status_t (*leave)(unsigned int, void *), unsigned int number,
                                         void *ms, size_t ms_size, size_t reply_size, nsgx_buffer_t *buffers,
                                         size_t count) {
    nsgx_transfer_t transfer;
    sgx_status_t status;
    void *shared = sgx_ocalloc(ms_size);

    if (!shared)
        return SGX_ERROR_OUT_OF_MEMORY;
    if (nsgx_transfer_begin(&transfer, 0, buffers, count)) {
        __builtin_memcpy(shared, ms, ms_size);
        transfer.status = leave(number, shared);
        if (transfer.status == SGX_SUCCESS)
            nsgx_read_once(ms, shared, reply_size);
    }
    status = nsgx_transfer_end(&transfer);
    sgx_ocfree();
    return status;
}

typedef enum nsgx_way {
    NSGX_ORDINARY,
    NSGX_HOT,
    NSGX_POSTED /* hot, and not awaited: only for a call with nothing to bring back and no deep copy */
} nsgx_way_t;

NSGX_INLINE size_t nsgx_posted_room(size_t size) {
    return (size + 15) & ~(size_t)15;
}

/* Copies the call to where the responder will find it. Returns 0, having changed nothing, if it has to go
 * another way, which then also reports any fault in its buffers. */
NSGX_INLINE int nsgx_post_ocall(unsigned int number, void *ms, size_t ms_size, nsgx_buffer_t *buffers,
                                size_t count) {
    nsgx_transfer_t transfer;
    size_t size = ms_size;
    size_t index;
    char *shared;

    transfer.is_ecall = 0;
    for (index = 0; index < count; index++) {
        /* An admitted buffer fits in the enclave, so the sum cannot overflow. */
        if (!nsgx_admit(&transfer, &buffers[index], &buffers[index].copy))
            return 0;
        size = nsgx_posted_room(size) + buffers[index].copy.size;
    }
    shared = (char *)nsgx_post_begin(size);
    if (!shared)
        return 0;
    for (size = ms_size, index = 0; index < count; index++) {
        const nsgx_copy_t *copy = &buffers[index].copy;
        size = nsgx_posted_room(size);
        if (copy->original) {
            __builtin_memcpy(shared + size, copy->original, copy->size);
            nsgx_store_pointer(buffers[index].slot, shared + size);
        }
        size += copy->size;
    }
    __builtin_memcpy(shared, ms, ms_size);
    nsgx_post_end(number, size);
    return 1;
}

/* As nsgx_make_ocall, by the best way that can be had up to `way`. */
NSGX_INLINE sgx_status_t nsgx_ocall_by(nsgx_way_t way, unsigned int number, void *ms, size_t ms_size,
                                       size_t reply_size, nsgx_buffer_t *buffers, size_t count) {
    nsgx_transfer_t transfer;
    sgx_status_t status;

    if (way == NSGX_ORDINARY)
        return nsgx_make_ocall(sgx_ocall, number, ms, ms_size, reply_size, buffers, count);
    if (way == NSGX_POSTED && nsgx_post_ocall(number, ms, ms_size, buffers, count))
        return SGX_SUCCESS;
    if (count == 0) {
        status = nsgx_hot_ocall(number, ms, ms_size, reply_size);
    } else {
        if (nsgx_transfer_begin(&transfer, 0, buffers, count))
            transfer.status = nsgx_hot_ocall(number, ms, ms_size, reply_size);
        status = nsgx_transfer_end(&transfer);
    }
    sgx_ocfree();
    return status;
}

/* The same for an OCALL without an `ms`. */
NSGX_INLINE sgx_status_t nsgx_make_bare_ocall(nsgx_way_t way, unsigned int number) {
    if (way == NSGX_POSTED && nsgx_post_begin(0)) {
        nsgx_post_end(number, 0);
        return SGX_SUCCESS;
    }
    return way == NSGX_ORDINARY ? sgx_ocall(number, NULL) : sgx_ocall_switchless(number, NULL);
}

#endif
