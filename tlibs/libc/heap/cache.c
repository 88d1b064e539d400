#include "tlibs/libc/heap/cache.h"

#include "tlibs/libc/sync/wait.h"

#include <sgx_trts.h>

/* The caches' tables may take 1/64 of the heap, and their contents 1/8. */
#define TABLE_SHARE 64
#define CONTENT_SHARE 8
#define LARGEST_BUDGET ((size_t)2 << 20)

/* Refills of all bins together must stay well within the budget, or each would cause a flush. */
#define REFILL_SHARE 256
#define REFILL_DOUBLINGS 6

struct heap_settings nsgx_heap;

static bool started;
static uint32_t caches_attached; /* one more than the highest thread index that has one */

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Without a random source, a constant still tells cached chunks from ordinary data. */
static void draw_secret(void) {
    uintptr_t random = 0;
    sgx_read_rand((unsigned char *)&random, sizeof random);
    nsgx_heap.secret = (random ^ 0x9e3779b97f4a7c15) | 1;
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
    draw_secret();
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
    struct chunk *chunks[1 << REFILL_DOUBLINGS];
    uint8_t *refills = &cache->refills[size_class(size)];
    size_t wanted = smaller(nsgx_heap.cache_budget / REFILL_SHARE / size, 1 << *refills);
    *refills += *refills < REFILL_DOUBLINGS;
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

/* Takes a chunk from the bin, with those behind it that are its neighbours in memory, as blocks that were
 * freed in order are. The arena never touches a header that follows a chunk in use, so those inside the run
 * are ours to clear; the first is not. */
static struct chunk *pop_run(struct heap_cache *cache, size_t bin) {
    struct chunk *first = cache_pop(cache, bin);
    size_t size = chunk_size(first);
    for (struct chunk *other; (other = cache->bins[bin]);) {
        size_t other_size = chunk_size(other);
        bool is_before = chunk_at(other, other_size) == first;
        if (!is_before && other != chunk_at(first, size))
            break;
        cache_pop(cache, bin);
        (is_before ? first : other)->header = 0;
        first = is_before ? other : first;
        size += other_size;
    }
    first->run_size = size;
    return first;
}

void nsgx_cache_flush(struct heap_cache *cache) {
    struct chunk *runs = NULL;
    for (size_t bin = 0; bin < CLASSES_BELOW(CACHE_SIZE_POWER); bin++) {
        while (cache->bins[bin]) {
            struct chunk *run = pop_run(cache, bin);
            run->next = runs;
            runs = run;
        }
    }
    nsgx_arena_lock();
    while (runs) {
        struct chunk *run = runs;
        runs = run->next;
        run->header = run->run_size | (run->header & (IN_USE | FOLLOWS_FREE));
        nsgx_arena_free(run);
    }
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

/* Then no chunk bears a mark, and a copy can take another secret without touching the heap. */
void nsgx_libc_before_clone(void) {
    nsgx_cache_flush_all();
}

void nsgx_libc_after_clone(void) {
    draw_secret();
}
