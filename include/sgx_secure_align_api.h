/* Placing secrets away from bytes 0 and 4 to 7 of each cache line, which some Intel processors expose to
 * their graphics unit (libsgx_tservice). The functions give null when no placement does that. */
#ifndef _SGX_SECURE_ALIGN_API_H_
#define _SGX_SECURE_ALIGN_API_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"

/* Whether `size` bytes that start `offset` bytes past a cache line include an exposed one. */
#define NSGX_CACHE_LINE 64
#define NSGX_SECRET_COVERS(offset, size, byte) (((byte) - (size_t)(offset)) % NSGX_CACHE_LINE < (size))
#define NSGX_SECRET_IS_EXPOSED(offset, size)                                                                 \
    (NSGX_SECRET_COVERS(offset, size, 0) || NSGX_SECRET_COVERS(offset, size, 4) ||                           \
     NSGX_SECRET_COVERS(offset, size, 5) || NSGX_SECRET_COVERS(offset, size, 6) ||                           \
     NSGX_SECRET_COVERS(offset, size, 7))

/* A secret part of an object. Parts may not overlap. A null, empty list means the whole object. */
typedef struct {
    size_t offset;
    size_t len;
} align_req_t;

NSGX_BEGIN_C

/* Allocates an object, for sgx_aligned_free. `alignment` is a power of two. */
void *sgx_aligned_malloc(size_t size, size_t alignment, align_req_t *secrets, size_t count);
void sgx_aligned_free(void *object);

/* Finds the object a place within the caller's buffer. */
void *sgx_get_aligned_ptr(void *buffer, size_t buffer_size, size_t size, size_t alignment,
                          align_req_t *secrets, size_t count);

NSGX_END_C

#endif
