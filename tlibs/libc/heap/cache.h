/* Each TCS keeps freed chunks for itself, so that most calls take no shared lock. The caches lie at the
 * start of the heap; a heap too small to spare that room has none. */
#pragma once

#include "tlibs/libc/heap/arena.h"
#include "tlibs/libc/thread_block.h"

#define CACHE_SIZE_POWER 16 /* cached chunks are smaller than 2 to this power */

struct __attribute__((aligned(64))) heap_cache {
    /* Held by the owner while it works here, or by a thread that empties the cache. The owner never
     * waits for it, but goes to the arena. */
    volatile uint32_t busy;
    size_t bytes;
    struct chunk *bins[CLASSES_BELOW(CACHE_SIZE_POWER)];
    uint8_t refills[CLASSES_BELOW(CACHE_SIZE_POWER)]; /* each takes twice the last, up to a limit */
};

/* Fixed once the heap has started; zero before. */
struct heap_settings {
    uintptr_t base;
    size_t size;
    size_t cache_budget;
    size_t cached_size_limit;
    uintptr_t secret;
};
extern struct heap_settings nsgx_heap __attribute__((visibility("hidden")));

/* Starts the heap if nobody has, and gives this thread its cache if there are any. */
void nsgx_heap_attach(void);

/* aligned_alloc and free, under names that no enclave replaces. */
void *nsgx_heap_allocate(size_t size, size_t alignment);
void nsgx_heap_free(void *memory);

/* With the cache busy: fills the bin for `size`, and returns every chunk to the arena. */
void nsgx_cache_refill(struct heap_cache *cache, size_t size);
void nsgx_cache_flush(struct heap_cache *cache);

/* Returns the contents of every thread's cache to the arena. */
void nsgx_cache_flush_all(void);

/* Cached chunks, and only those, carry this. It shows a second free, and a write after the first. */
static inline uintptr_t cache_mark(const struct chunk *chunk) {
    return nsgx_heap.secret ^ (uintptr_t)chunk ^ (uintptr_t)chunk->next;
}

/* This thread's cache, now busy, or null if chunks of `size` must go to the arena. */
static inline struct heap_cache *cache_enter(size_t size) {
    struct heap_cache *cache = this_thread()->heap_cache;
    if (!cache || size >= nsgx_heap.cached_size_limit)
        return NULL;
    return __atomic_exchange_n(&cache->busy, 1, __ATOMIC_ACQUIRE) ? NULL : cache;
}

static inline void cache_leave(struct heap_cache *cache) {
    __atomic_store_n(&cache->busy, 0, __ATOMIC_RELEASE);
}

static inline void cache_push(struct heap_cache *cache, size_t bin, struct chunk *chunk) {
    chunk->next = cache->bins[bin];
    chunk->cache_mark = cache_mark(chunk);
    cache->bins[bin] = chunk;
    cache->bytes += chunk_size(chunk);
}

/* The bin is not empty. */
static inline struct chunk *cache_pop(struct heap_cache *cache, size_t bin) {
    struct chunk *chunk = cache->bins[bin];
    if (chunk->cache_mark != cache_mark(chunk))
        nsgx_abort("the heap is corrupt: something wrote to a freed block");
    cache->bins[bin] = chunk->next;
    cache->bytes -= chunk_size(chunk);
    chunk->cache_mark = 0;
    return chunk;
}

/* Rounds a cached size up to the start of a class, so that any chunk in that bin will do. */
static inline size_t cache_size_for(size_t size) {
    return size < EXACT_SIZE_LIMIT ? size : round_up(size, (size_t)1 << (60 - __builtin_clzl(size)));
}
