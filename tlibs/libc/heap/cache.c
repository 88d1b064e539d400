#include "tlibs/libc/heap/cache.h"

#include "tlibs/libc/sync/wait.h"

#include <sgx_trts.h>

/* The caches' tables may take 1/64 of the heap, and their contents 1/8. */
#define TABLE_SHARE 64
#define CONTENT_SHARE 8
#define LARGEST_BUDGET ((size_t)2 << 20)
#define REFILL_BYTES ((size_t)2048)

struct heap_settings nsgx_heap;

static bool started;
static uint32_t caches_attached; /* one more than the highest thread index that has one */

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static void start(void) {
    size_t size = get_heap_size();
    size_t tables = nsgx_thread_limit() * sizeof(struct heap_cache);
    bool with_caches = tables <= size / TABLE_SHARE;
    if (!nsgx_arena_start(with_caches ? tables : 0))
        return;
    if (with_caches) {
        nsgx_heap.cache_budget = smaller(size / CONTENT_SHARE / nsgx_thread_limit(), LARGEST_BUDGET);
        nsgx_heap.cached_size_limit = smaller(nsgx_heap.cache_budget / 16, 1 << CACHE_SIZE_POWER);
    }
    /* Without a random source, a constant still tells cached chunks from ordinary data. */
    uintptr_t random = 0;
    sgx_read_rand((unsigned char *)&random, sizeof random);
    nsgx_heap.secret = (random ^ 0x9e3779b97f4a7c15) | 1;
    nsgx_heap.base = (uintptr_t)get_heap_base();
    nsgx_heap.size = size;
}

void nsgx_heap_attach(void) {
    if (__atomic_load_n(&started, __ATOMIC_ACQUIRE) && (!nsgx_heap.cache_budget || this_thread()->heap_cache))
        return;
    nsgx_arena_lock();
    if (!started)
        start();
    __atomic_store_n(&started, true, __ATOMIC_RELEASE);
    if (nsgx_heap.cache_budget) {
        uint32_t index = nsgx_thread_index();
        this_thread()->heap_cache = (struct heap_cache *)nsgx_heap.base + index;
        if (index >= caches_attached)
            __atomic_store_n(&caches_attached, index + 1, __ATOMIC_RELEASE);
    }
    nsgx_arena_unlock();
}

void nsgx_cache_refill(struct heap_cache *cache, size_t size) {
    struct chunk *chunks[REFILL_BYTES / SMALLEST_CHUNK];
    size_t wanted = smaller(REFILL_BYTES, nsgx_heap.cached_size_limit) / size;
    size_t count = 0;
    nsgx_arena_lock();
    do {
        chunks[count] = nsgx_arena_allocate(size);
    } while (chunks[count] && ++count < wanted);
    nsgx_arena_unlock();
    /* Backwards, so that they are handed out in the order of their addresses. */
    while (count > 0)
        cache_push(cache, size_class(size), chunks[--count]);
}

void nsgx_cache_flush(struct heap_cache *cache) {
    nsgx_arena_lock();
    for (size_t bin = 0; bin < CLASSES_BELOW(CACHE_SIZE_POWER); bin++)
        while (cache->bins[bin])
            nsgx_arena_free(cache_pop(cache, bin));
    nsgx_arena_unlock();
}

void nsgx_cache_flush_all(void) {
    struct heap_cache *caches = (struct heap_cache *)nsgx_heap.base;
    uint32_t count = __atomic_load_n(&caches_attached, __ATOMIC_ACQUIRE);
    for (struct heap_cache *cache = caches; cache < caches + count; cache++) {
        while (__atomic_exchange_n(&cache->busy, 1, __ATOMIC_ACQUIRE))
            if (nsgx_spin_while(&cache->busy, 1))
                nsgx_nap();
        nsgx_cache_flush(cache);
        cache_leave(cache);
    }
}
