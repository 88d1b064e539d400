/* The C allocation functions. An enclave may replace them, so they never call each other by name. */
#include "tlibs/libc/fatal.h"
#include "tlibs/libc/heap/cache.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static void *exhausted(size_t request) {
    nsgx_note_heap_exhausted(request);
    errno = ENOMEM;
    return NULL;
}

/* Before it fails, it takes back what all threads have cached. With `clear`, the memory is zero. */
static __attribute__((noinline)) void *allocate_from_arena(size_t request, size_t alignment, bool clear) {
    if (request > LARGEST_REQUEST || alignment > LARGEST_REQUEST)
        return exhausted(request);
    nsgx_heap_attach();
    size_t size = chunk_size_for(request);
    for (bool flushed = false;; flushed = true) {
        nsgx_arena_lock();
        const char *untouched = nsgx_arena_untouched();
        struct chunk *chunk = alignment > CHUNK_ALIGNMENT ? nsgx_arena_allocate_aligned(size, alignment)
                                                          : nsgx_arena_allocate(size);
        nsgx_arena_unlock();
        if (chunk) {
            char *memory = chunk_memory(chunk);
            if (clear && memory < untouched)
                memset(memory, 0, memory + request < untouched ? request : (size_t)(untouched - memory));
            return memory;
        }
        if (flushed)
            return exhausted(request);
        nsgx_cache_flush_all();
    }
}

static inline void *allocate_from_cache(size_t request) {
    if (request > LARGEST_REQUEST)
        return NULL;
    size_t size = cache_size_for(chunk_size_for(request));
    struct heap_cache *cache = cache_enter(size);
    if (!cache)
        return NULL;
    size_t bin = size_class(size);
    if (!cache->bins[bin])
        nsgx_cache_refill(cache, size);
    void *memory = cache->bins[bin] ? chunk_memory(cache_pop(cache, bin)) : NULL;
    cache_leave(cache);
    return memory;
}

static inline void *allocate(size_t request) {
    void *memory = allocate_from_cache(request);
    return memory ? memory : allocate_from_arena(request, CHUNK_ALIGNMENT, false);
}

/* Ends the enclave unless `memory` looks like a block in use. */
static inline struct chunk *chunk_in_use(void *memory) {
    struct chunk *chunk = chunk_at(memory, -(ptrdiff_t)CHUNK_HEADER_SIZE);
    size_t offset = (uintptr_t)chunk - nsgx_heap.base;
    if (offset >= nsgx_heap.size || (uintptr_t)memory % CHUNK_ALIGNMENT != 0)
        nsgx_abort_with("free of a pointer that malloc did not return", NULL);
    size_t size = chunk_size(chunk);
    if (!(chunk->header & IN_USE) || size < SMALLEST_CHUNK || size > nsgx_heap.size - offset)
        nsgx_abort_with("double free, or free of a pointer that malloc did not return", NULL);
    if (chunk->cache_mark == cache_mark(chunk))
        nsgx_abort_with("double free", NULL);
    return chunk;
}

static __attribute__((noinline)) void release_to_arena(struct chunk *chunk) {
    nsgx_heap_attach();
    nsgx_arena_lock();
    nsgx_arena_free(chunk);
    nsgx_arena_unlock();
}

static inline void release(struct chunk *chunk) {
    size_t size = chunk_size(chunk);
    struct heap_cache *cache = cache_enter(size);
    if (!cache) {
        release_to_arena(chunk);
        return;
    }
    cache_push(cache, size_class(size), chunk);
    if (cache->bytes > nsgx_heap.cache_budget)
        nsgx_cache_flush(cache);
    cache_leave(cache);
}

void *malloc(size_t size) {
    return allocate(size);
}

void free(void *memory) {
    if (memory)
        release(chunk_in_use(memory));
}

void *calloc(size_t count, size_t element_size) {
    size_t size;
    if (__builtin_mul_overflow(count, element_size, &size))
        return exhausted(SIZE_MAX);
    void *memory = allocate_from_cache(size);
    return memory ? memset(memory, 0, size) : allocate_from_arena(size, CHUNK_ALIGNMENT, true);
}

static bool resize(struct chunk *chunk, size_t size) {
    nsgx_arena_lock();
    bool resized = nsgx_arena_resize(chunk, size);
    nsgx_arena_unlock();
    return resized;
}

void *realloc(void *memory, size_t request) {
    if (!memory)
        return allocate(request);
    struct chunk *chunk = chunk_in_use(memory);
    if (request == 0) { /* as in Intel's library and glibc */
        release(chunk);
        return NULL;
    }
    if (request > LARGEST_REQUEST)
        return exhausted(request);

    size_t size = chunk_size_for(request);
    size_t current = chunk_size(chunk);
    if (size <= current && size >= current - current / 4 && current < nsgx_heap.cached_size_limit)
        return memory;
    /* Moving a small block within the cache is quicker than taking the lock. */
    void *moved = size > current && size < EXACT_SIZE_LIMIT ? allocate_from_cache(request) : NULL;
    if (!moved) {
        if (resize(chunk, size))
            return memory;
        moved = allocate(request);
    }
    if (!moved) /* that emptied the caches, which may have freed the neighbour */
        return resize(chunk, size) ? memory : NULL;
    memcpy(moved, memory, current - CHUNK_HEADER_SIZE);
    release(chunk);
    return moved;
}

static bool is_power_of_two(size_t value) {
    return value != 0 && (value & (value - 1)) == 0;
}

static void *allocate_aligned(size_t alignment, size_t size) {
    return alignment <= CHUNK_ALIGNMENT ? allocate(size) : allocate_from_arena(size, alignment, false);
}

void *nsgx_heap_allocate(size_t size, size_t alignment) {
    return allocate_aligned(alignment, size);
}

void nsgx_heap_free(void *memory) {
    if (memory)
        release(chunk_in_use(memory));
}

/* Like Intel's, this rounds an odd alignment up. */
void *memalign(size_t alignment, size_t size) {
    size_t power = CHUNK_ALIGNMENT;
    while (power < alignment && power <= LARGEST_REQUEST)
        power *= 2;
    return allocate_aligned(power, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    if (is_power_of_two(alignment))
        return allocate_aligned(alignment, size);
    errno = EINVAL;
    return NULL;
}

int posix_memalign(void **result, size_t alignment, size_t size) {
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    void *memory = allocate_aligned(alignment, size);
    if (!memory)
        return ENOMEM;
    *result = memory;
    return 0;
}

size_t malloc_usable_size(void *memory) {
    return memory ? chunk_size(chunk_in_use(memory)) - CHUNK_HEADER_SIZE : 0;
}

static int saturate(size_t value) {
    return value < INT_MAX ? (int)value : INT_MAX;
}

struct mallinfo mallinfo(void) {
    nsgx_heap_attach();
    nsgx_cache_flush_all();
    nsgx_arena_lock();
    struct arena_usage usage = nsgx_arena_usage();
    nsgx_arena_unlock();
    return (struct mallinfo){.arena = saturate(usage.extent),
                             .ordblks = saturate(usage.free_chunks),
                             .usmblks = saturate(usage.peak),
                             .uordblks = saturate(usage.extent - usage.free_bytes),
                             .fordblks = saturate(usage.free_bytes)};
}
