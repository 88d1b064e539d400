/* The unit of the heap. Chunks lie end to end; each starts with a header word, and the memory that the
 * user gets follows it at a multiple of 16. A free chunk also ends with its size, so that the next one can
 * find its start. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CHUNK_ALIGNMENT ((size_t)16)
#define CHUNK_HEADER_SIZE sizeof(size_t)
#define SMALLEST_CHUNK ((size_t)32)
#define LARGEST_REQUEST ((size_t)1 << 46)

/* Flags in the header, below the size. To the arena, a chunk in a thread's cache is in use. */
#define IN_USE ((size_t)1)
#define FOLLOWS_FREE ((size_t)2)

struct __attribute__((may_alias)) chunk {
    volatile size_t header; /* the owner reads the size while the arena may change FOLLOWS_FREE */
    struct chunk *next;     /* in a bin or a cache */
    union {
        struct chunk *previous; /* in a bin */
        uintptr_t cache_mark;   /* in a cache */
        size_t run_size;        /* on its way from a cache to the arena */
    };
    size_t resident; /* in a bin, from EXACT_SIZE_LIMIT up: how much may still cost memory */
};

static inline size_t round_up(size_t value, size_t alignment) {
    return (value + alignment - 1) & -alignment;
}

static inline size_t chunk_size(const struct chunk *chunk) {
    return chunk->header & -CHUNK_ALIGNMENT;
}

static inline void *chunk_memory(struct chunk *chunk) {
    return (char *)chunk + CHUNK_HEADER_SIZE;
}

static inline struct chunk *chunk_at(void *base, ptrdiff_t offset) {
    return (struct chunk *)((char *)base + offset);
}

/* `request` is at most LARGEST_REQUEST. */
static inline size_t chunk_size_for(size_t request) {
    size_t size = round_up(request + CHUNK_HEADER_SIZE, CHUNK_ALIGNMENT);
    return size < SMALLEST_CHUNK ? SMALLEST_CHUNK : size;
}

/* Size classes: one for each size below the limit, then eight for each power of two. */
#define EXACT_SIZE_LIMIT ((size_t)1024)
#define CLASSES_BELOW(power) (EXACT_SIZE_LIMIT / CHUNK_ALIGNMENT + (size_t)((power)-10) * 8)

static inline size_t size_class(size_t size) {
    if (size < EXACT_SIZE_LIMIT)
        return size / CHUNK_ALIGNMENT;
    int power = 63 - __builtin_clzl(size);
    return CLASSES_BELOW(power) + (size >> (power - 3) & 7);
}
