/* How code written by sgx_edger8r describes a call's buffers. Both sides use the same descriptions:
 * nsgx_edge_trusted.h and nsgx_edge_untrusted.h act on them. Applications have no need of this file. */
#ifndef NSGX_EDGE_H
#define NSGX_EDGE_H

#include <stddef.h>
#include <stdint.h>
#include <wchar.h>

#include "nsgx_call.h"
#include "sgx_edger8r.h"

#define NSGX_INLINE static __inline__ __attribute__((__unused__))

/* Flags of a buffer, beside NSGX_IN and NSGX_OUT. */
#define NSGX_STRING 4U     /* its last element is a terminator */
#define NSGX_OVERFLOWED 8U /* its size does not fit a size_t */

/* How many pointers a deep copy follows in a row. A structure that leads back to itself ends here. */
#define NSGX_MAX_DEPTH 64U

/* The address of an [isptr] value. Does not compile if the value is not the size of a pointer. */
#define NSGX_POINTER_SLOT(value) (&(value) + 0 * sizeof(char[sizeof(value) == sizeof(void *) ? 1 : -1]))

/* The copy of one buffer on the other side of the edge. */
typedef struct nsgx_copy {
    void *original;
    void *address; /* NULL if there was nothing to copy */
    size_t size;
    struct nsgx_copy *members; /* deep copy: one for each pointer of each element, then a scratch element */
} nsgx_copy_t;

struct nsgx_buffer;

/* Describes pointer number `index` of one structure. */
typedef void nsgx_describer_t(struct nsgx_buffer *buffer, void *element, size_t index);

typedef struct nsgx_buffer {
    void *slot; /* where the pointer to the buffer is stored */
    size_t size;
    size_t element_size; /* 1 if the type's size is unknown */
    unsigned flags;
    size_t member_count; /* the pointers that a deep copy follows in each element */
    nsgx_describer_t *describe_member;
    nsgx_copy_t copy; /* filled in by the trusted side */
} nsgx_buffer_t;

/* Describes a buffer of `count` times `size` bytes. */
NSGX_INLINE void nsgx_describe(nsgx_buffer_t *buffer, void *slot, size_t count, size_t size,
                               size_t element_size, unsigned flags) {
    buffer->slot = slot;
    buffer->element_size = element_size ? element_size : 1;
    buffer->flags = __builtin_mul_overflow(count, size, &buffer->size) ? flags | NSGX_OVERFLOWED : flags;
    buffer->member_count = 0;
    buffer->describe_member = NULL;
}

/* Adds that the elements of a described buffer hold pointers to follow. */
NSGX_INLINE void nsgx_describe_deep(nsgx_buffer_t *buffer, nsgx_describer_t *describe_member,
                                    size_t member_count) {
    buffer->member_count = member_count;
    buffer->describe_member = describe_member;
}

NSGX_INLINE size_t nsgx_string_size(const void *string) {
    return string ? __builtin_strlen((const char *)string) + 1 : 0;
}

NSGX_INLINE size_t nsgx_wide_string_size(const void *string) {
    return string ? (wcslen((const wchar_t *)string) + 1) * sizeof(wchar_t) : 0;
}

#endif
