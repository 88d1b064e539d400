/* Memory for library code that runs inside the POSIX layer, or before a program's constructors.
 *
 * A program may replace malloc with one that makes system calls, or that needs its constructor. So with the
 * layer this is always the SDK's allocator. Without, it is malloc, since an enclave that replaces that may
 * have taken the whole heap for itself. */
#pragma once

#include <stdlib.h>

/* The layer's. */
__attribute__((weak)) void *nsgx_layer_allocate(size_t size, size_t alignment);
__attribute__((weak)) void nsgx_layer_free(void *memory);

/* `alignment` is a power of two that divides `size`. */
static inline void *own_allocate_aligned(size_t size, size_t alignment) {
    return nsgx_layer_allocate ? nsgx_layer_allocate(size, alignment) : aligned_alloc(alignment, size);
}

static inline void *own_allocate(size_t size) {
    return nsgx_layer_allocate ? nsgx_layer_allocate(size, 1) : malloc(size);
}

static inline void *own_allocate_zeroed(size_t size) {
    void *memory = own_allocate(size);
    return memory ? __builtin_memset(memory, 0, size) : NULL;
}

static inline void own_free(void *memory) {
    (nsgx_layer_free ? nsgx_layer_free : free)(memory);
}
