/* Invariants: no two free chunks are neighbours, and the chunk below the top is in use. */
#include "tlibs/libc/heap/arena.h"

#include "tlibs/libc/sync/lock.h"

#include <limits.h>

#define BIN_COUNT CLASSES_BELOW(48)
#define BITMAP_WORDS (BIN_COUNT / 64 + 1)
#define COMMIT_STEP ((size_t)64 << 10)

/* How many chunks of the wanted class to look at before splitting a larger one. */
#define QUICK_SEARCH 8

/* A free run goes back to the system once this much of it costs memory. A program that frees and takes
 * such runs in turn would pay a page fault for each page, so every return raises the bar. */
#define FIRST_RETURN_THRESHOLD ((size_t)1 << 20)
#define LAST_RETURN_THRESHOLD ((size_t)64 << 20)

/* Intel's name: debuggers and other SDKs read it. */
__attribute__((visibility("default"))) size_t g_peak_heap_used;

static struct {
    volatile uint32_t lock;
    char *base;
    char *top;
    char *committed_end;
    char *resident_end; /* pages from here up cost no memory */
    char *touched_end;  /* bytes from here up are zero */
    char *end;
    size_t return_threshold;
    uint64_t filled_bins[BITMAP_WORDS];
    struct chunk *bins[BIN_COUNT];
} arena __attribute__((aligned(64)));

void nsgx_arena_lock(void) {
    lock_acquire(&arena.lock);
}

bool nsgx_arena_is_locked(void) {
    return arena.lock != 0;
}

void nsgx_arena_unlock(void) {
    lock_release(&arena.lock);
}

static void require_intact(bool condition) {
    if (!condition)
        nsgx_abort("the heap is corrupt: something wrote past a block or to a freed one");
}

static char *page_above(const char *address) {
    return (char *)round_up((uintptr_t)address, PAGESIZE);
}

/* ---- Bins ---- */

static bool is_below_top(const struct chunk *chunk) {
    return (const char *)chunk >= arena.base && (const char *)chunk < arena.top;
}

/* Marks [chunk, chunk + size), which lies between chunks in use, as free. */
static void put_in_bin(struct chunk *chunk, size_t size, size_t resident) {
    size_t bin = size_class(size);
    chunk->header = size;
    chunk->previous = NULL;
    chunk->next = arena.bins[bin];
    if (chunk->next)
        chunk->next->previous = chunk;
    if (size >= EXACT_SIZE_LIMIT)
        chunk->resident = resident < size ? resident : size;
    chunk_at(chunk, size - sizeof(size_t))->header = size;
    chunk_at(chunk, size)->header |= FOLLOWS_FREE;
    arena.bins[bin] = chunk;
    arena.filled_bins[bin / 64] |= 1UL << bin % 64;
}

/* Returns how much of the chunk may cost memory. */
static size_t take_from_bin(struct chunk *chunk) {
    size_t size = chunk->header;
    require_intact(size % CHUNK_ALIGNMENT == 0 && size >= SMALLEST_CHUNK &&
                   size < (size_t)(arena.top - (char *)chunk) &&
                   chunk_at(chunk, size - sizeof(size_t))->header == size);
    require_intact(!chunk->previous || is_below_top(chunk->previous));
    require_intact(!chunk->next || (is_below_top(chunk->next) && chunk->next->previous == chunk));

    size_t bin = size_class(size);
    struct chunk **link = chunk->previous ? &chunk->previous->next : &arena.bins[bin];
    require_intact(*link == chunk);
    *link = chunk->next;
    if (chunk->next)
        chunk->next->previous = chunk->previous;
    if (!arena.bins[bin])
        arena.filled_bins[bin / 64] &= ~(1UL << bin % 64);
    return size >= EXACT_SIZE_LIMIT ? chunk->resident : size;
}

static struct chunk *search_own_class(size_t size, size_t attempts) {
    for (struct chunk *chunk = arena.bins[size_class(size)]; chunk && attempts > 0; attempts--) {
        require_intact(is_below_top(chunk));
        if (chunk_size(chunk) >= size)
            return chunk;
        chunk = chunk->next;
    }
    return NULL;
}

static struct chunk *search_larger_classes(size_t size) {
    size_t first = size_class(size) + 1;
    uint64_t wanted = ~0UL << first % 64;
    for (size_t word = first / 64; word < BITMAP_WORDS; word++, wanted = ~0UL)
        if (arena.filled_bins[word] & wanted)
            return arena.bins[word * 64 + __builtin_ctzl(arena.filled_bins[word] & wanted)];
    return NULL;
}

/* Takes at least `size` from the front of a free chunk and leaves the rest free. Returns how much. */
static size_t take_front(struct chunk *chunk, size_t size) {
    size_t resident = take_from_bin(chunk);
    size_t whole = chunk_size(chunk);
    if (whole - size < SMALLEST_CHUNK) {
        chunk_at(chunk, whole)->header &= ~FOLLOWS_FREE;
        return whole;
    }
    put_in_bin(chunk_at(chunk, size), whole - size, resident > size ? resident - size : 0);
    return size;
}

/* ---- The top ---- */

static bool raise_top(size_t size) {
    if (size > (size_t)(arena.end - arena.top))
        return false;
    char *top = arena.top + size;
    size_t extent = top - arena.base;
    if (top > arena.committed_end) {
        size_t wanted = round_up(extent, COMMIT_STEP);
        size_t whole = arena.end - arena.base;
        wanted = wanted < whole ? wanted : whole;
        if (!nsgx_heap_commit(wanted))
            return false;
        arena.committed_end = arena.base + wanted;
    }
    arena.top = top;
    if (top > arena.resident_end)
        arena.resident_end = top;
    if (top > arena.touched_end)
        arena.touched_end = top;
    if (extent > g_peak_heap_used)
        g_peak_heap_used = extent;
    return true;
}

bool nsgx_arena_start(size_t reserved) {
    arena.base = get_heap_base();
    arena.end = arena.base + get_heap_size();
    arena.top = arena.committed_end = arena.resident_end = arena.touched_end = arena.base;
    arena.return_threshold = FIRST_RETURN_THRESHOLD;
    if (raise_top(round_up(reserved, CHUNK_ALIGNMENT) + CHUNK_ALIGNMENT - CHUNK_HEADER_SIZE))
        return true;
    arena.end = arena.base;
    return false;
}

struct chunk *nsgx_arena_top(void) {
    return chunk_at(arena.top, 0);
}

const char *nsgx_arena_untouched(void) {
    return arena.touched_end;
}

struct chunk *nsgx_arena_allocate_at_top(size_t size) {
    struct chunk *chunk = nsgx_arena_top();
    if (!raise_top(size))
        return NULL;
    chunk->header = size | IN_USE;
    return chunk;
}

/* ---- Giving memory back ---- */

static bool is_worth_returning(size_t resident) {
    if (resident < arena.return_threshold)
        return false;
    arena.return_threshold = resident < LAST_RETURN_THRESHOLD / 2 ? 2 * resident : LAST_RETURN_THRESHOLD;
    return true;
}

static void lower_top(struct chunk *chunk) {
    arena.top = (char *)chunk;
    if (!is_worth_returning(arena.resident_end - arena.top))
        return;
    char *first = page_above(arena.top);
    bool covers_all_touched = arena.resident_end >= arena.touched_end;
    if (nsgx_discard_pages(first, page_above(arena.resident_end) - first) && covers_all_touched)
        arena.touched_end = first;
    arena.resident_end = first;
}

/* Keeps the pages that hold the chunk's links and closing size. */
static void discard_inside(struct chunk *chunk, size_t size) {
    char *first = page_above((char *)(chunk + 1));
    char *last = page_above((char *)chunk + size - sizeof(size_t) + 1) - PAGESIZE;
    nsgx_discard_pages(first, last - first);
}

/* ---- Allocation ---- */

void nsgx_arena_free(struct chunk *chunk) {
    size_t header = chunk->header;
    size_t size = chunk_size(chunk);
    require_intact((header & IN_USE) && is_below_top(chunk) && size <= (size_t)(arena.top - (char *)chunk));
    chunk->header = size; /* so that a second free shows, even after a merge */
    size_t resident = size;

    if (header & FOLLOWS_FREE) {
        size_t before = chunk_at(chunk, -(ptrdiff_t)sizeof(size_t))->header;
        chunk = chunk_at(chunk, -(ptrdiff_t)before);
        require_intact(is_below_top(chunk) && chunk->header == before);
        resident += take_from_bin(chunk);
        size += before;
    }
    struct chunk *after = chunk_at(chunk, size);
    if (after == nsgx_arena_top()) {
        lower_top(chunk);
        return;
    }
    if (!(after->header & IN_USE)) {
        resident += take_from_bin(after);
        size += chunk_size(after);
    }
    if (is_worth_returning(resident)) {
        discard_inside(chunk, size);
        resident = 0;
    }
    put_in_bin(chunk, size, resident);
}

struct chunk *nsgx_arena_allocate(size_t size) {
    struct chunk *chunk = search_own_class(size, QUICK_SEARCH);
    if (!chunk)
        chunk = search_larger_classes(size);
    if (!chunk) {
        chunk = nsgx_arena_allocate_at_top(size);
        if (chunk)
            return chunk;
        chunk = search_own_class(size, SIZE_MAX);
    }
    if (chunk)
        chunk->header = take_front(chunk, size) | IN_USE;
    return chunk;
}

/* Makes two chunks in use out of one, and returns the second. */
static struct chunk *split(struct chunk *chunk, size_t size) {
    struct chunk *rest = chunk_at(chunk, size);
    rest->header = (chunk_size(chunk) - size) | IN_USE;
    chunk->header = size | (chunk->header & (IN_USE | FOLLOWS_FREE));
    return rest;
}

bool nsgx_arena_resize(struct chunk *chunk, size_t size) {
    size_t current = chunk_size(chunk);
    if (size <= current) {
        if (current - size >= SMALLEST_CHUNK)
            nsgx_arena_free(split(chunk, size));
        return true;
    }
    size_t growth = size - current;
    struct chunk *after = chunk_at(chunk, current);
    if (after == nsgx_arena_top()) {
        if (!raise_top(growth))
            return false;
    } else if (!(after->header & IN_USE) && chunk_size(after) >= growth) {
        growth = take_front(after, growth);
    } else {
        return false;
    }
    chunk->header += growth;
    return true;
}

struct chunk *nsgx_arena_allocate_aligned(size_t size, size_t alignment) {
    struct chunk *chunk = nsgx_arena_allocate(size + alignment + SMALLEST_CHUNK);
    if (!chunk)
        return NULL;
    uintptr_t memory = (uintptr_t)chunk_memory(chunk);
    if (memory % alignment != 0) {
        struct chunk *padding = chunk;
        chunk = split(padding, round_up(memory + SMALLEST_CHUNK, alignment) - memory);
        nsgx_arena_free(padding);
    }
    nsgx_arena_resize(chunk, size);
    return chunk;
}

struct arena_usage nsgx_arena_usage(void) {
    struct arena_usage usage = {arena.top - arena.base, g_peak_heap_used, 0, 0};
    for (size_t bin = 0; bin < BIN_COUNT; bin++) {
        for (const struct chunk *chunk = arena.bins[bin]; chunk; chunk = chunk->next) {
            usage.free_bytes += chunk_size(chunk);
            usage.free_chunks++;
        }
    }
    return usage;
}
