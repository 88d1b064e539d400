/* The allocator under the thread caches: segregated free lists that merge neighbours at once, and a top
 * that rises through untouched memory. Call everything but nsgx_arena_lock with the lock held. */
#pragma once

#include "tlibs/libc/heap/chunk.h"

#include <stdbool.h>

void nsgx_arena_lock(void);
void nsgx_arena_unlock(void);
/* By any thread. This one needs no lock either. */
bool nsgx_arena_is_locked(void);

/* Takes over the heap but for its first `reserved` bytes. False if those cannot be made usable. */
bool nsgx_arena_start(size_t reserved);

/* A chunk of at least `size`, or null. */
struct chunk *nsgx_arena_allocate(size_t size);
struct chunk *nsgx_arena_allocate_aligned(size_t size, size_t alignment);
void nsgx_arena_free(struct chunk *chunk);

/* Grows or shrinks a chunk where it lies. */
bool nsgx_arena_resize(struct chunk *chunk, size_t size);

/* Where the next chunk from the top would start, and a way to get exactly that one. */
struct chunk *nsgx_arena_top(void);
struct chunk *nsgx_arena_allocate_at_top(size_t size);

/* Memory from here up is zero. */
const char *nsgx_arena_untouched(void);

struct arena_usage {
    size_t extent;
    size_t peak;
    size_t free_bytes;
    size_t free_chunks;
};
struct arena_usage nsgx_arena_usage(void);
