/* Runs in heaps of several sizes, so each case scales to the heap that it finds. */
#include "helpers.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern size_t g_peak_heap_used;

static size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

static int is_filled(const unsigned char *block, size_t size, unsigned char value) {
    return size == 0 || (block[0] == value && memcmp(block, block + 1, size - 1) == 0);
}

/* All but the caches' tables, which is possible only if every free block has been merged. */
static void expect_whole_heap_free(void) {
    void *everything = malloc(get_heap_size() - get_heap_size() / 64 - 64);
    EXPECT(everything != NULL);
    free(everything);
}

/* Threads swap blocks through these slots. A block starts with its size, and is full of its low byte. */
#define SLOT_COUNT 256
static size_t *slots[SLOT_COUNT];

static size_t *stamp(size_t *block, size_t size) {
    if (block) {
        EXPECT((uintptr_t)block % 16 == 0 && malloc_usable_size(block) >= size);
        memset(block, (int)size, size);
        *block = size;
    }
    return block;
}

static void check_stamp(const size_t *block, size_t limit) {
    size_t size = at_most(*block, limit);
    EXPECT(is_filled((const unsigned char *)(block + 1), size - sizeof *block, (unsigned char)*block));
}

static size_t *renew(size_t *old, size_t size, uint32_t choice) {
    if (old && choice % 4 == 0) {
        size_t *moved = realloc(old, size);
        if (!moved)
            return old;
        check_stamp(moved, size);
        return stamp(moved, size);
    }
    free(old);
    size_t alignment = (size_t)32 << choice / 4 % 6;
    size_t *block = choice % 4 == 1   ? calloc(size, 1)
                    : choice % 4 == 2 ? memalign(alignment, size)
                                      : malloc(size);
    if (block && choice % 4 == 1)
        EXPECT(is_filled((unsigned char *)block, size, 0));
    if (choice % 4 == 2)
        EXPECT((uintptr_t)block % alignment == 0);
    return stamp(block, size);
}

static void *churn(void *index) {
    uint64_t random = (uintptr_t)index;
    for (int i = 0; i < 20000; i++) {
        size_t **slot = &slots[next_random(&random) % SLOT_COUNT];
        size_t scale = (size_t)16 << next_random(&random) % (i % 512 == 0 ? 19 : i % 8 == 0 ? 13 : 7);
        size_t *block = __atomic_exchange_n(slot, NULL, __ATOMIC_ACQ_REL);
        if (block)
            check_stamp(block, SIZE_MAX);
        block = renew(block, sizeof *block + next_random(&random) % scale, next_random(&random));
        free(__atomic_exchange_n(slot, block, __ATOMIC_ACQ_REL));
    }
    return NULL;
}

CASE(threads_swap_blocks_without_damage_or_loss) {
    int in_use = mallinfo().uordblks;
    run_in_threads(churn);
    for (int i = 0; i < SLOT_COUNT; i++)
        free(slots[i]);
    EXPECT(mallinfo().uordblks == in_use);
    expect_whole_heap_free();
}

static void *fill_own_cache(void *unused) {
    void *blocks[40];
    for (size_t i = 0; i < 40; i++)
        blocks[i] = malloc(8 * i);
    for (size_t i = 0; i < 40; i++)
        free(blocks[i]);
    return unused;
}

CASE(what_other_threads_cached_is_reused) {
    void *large = malloc(get_heap_size() / 2);
    run_in_threads(fill_own_cache); /* these now pin the middle of the heap */
    free(large);
    expect_whole_heap_free();
}

CASE(small_blocks_fill_most_of_the_heap) {
    size_t room = at_most(get_heap_size(), 4 << 20);
    void *ballast = malloc(get_heap_size() - room - at_most(get_heap_size() - room, 1 << 20));
    void **chain = NULL;
    size_t total = 0;
    for (void **block; (block = malloc(120)); chain = block, total += 120)
        *block = chain;
    EXPECT(errno == ENOMEM && total > room / 100 * 90);
    for (void **next; chain; chain = next) {
        next = *chain;
        free(chain);
    }
    free(ballast);
    expect_whole_heap_free();
}

CASE(calloc_clears_used_and_returned_memory) {
    for (size_t size = 100; size < at_most(get_heap_size() / 4, 20 << 20); size *= 3) {
        for (int pinned = 0; pinned < 2; pinned++) {
            unsigned char *block = memset(malloc(size), 0xff, size);
            void *pin = pinned ? malloc(size) : NULL;
            free(block);
            block = calloc(size + 5000 * !pinned, 1);
            EXPECT(is_filled(block, size + 5000 * !pinned, 0));
            free(block);
            free(pin);
        }
    }
}

CASE(impossible_requests_fail_and_lose_nothing) {
    volatile size_t huge = SIZE_MAX;
    char *kept = strdup("kept");
    void *aligned = kept;
    EXPECT(!malloc(huge) && !malloc(huge - 64) && !malloc(get_heap_size()) && errno == ENOMEM);
    EXPECT(!calloc(huge / 2 + 2, 2) && !memalign(huge, 1) && !memalign(4096, huge - 4096));
    EXPECT(posix_memalign(&aligned, 24, 8) == EINVAL && posix_memalign(&aligned, 64, huge) == ENOMEM);
    EXPECT(aligned == kept && !aligned_alloc(huge, 8) && errno == EINVAL);
    char *moved = realloc(kept, get_heap_size());
    EXPECT(!moved);
    if (!moved) {
        EXPECT(strcmp(kept, "kept") == 0);
        EXPECT(realloc(kept, 0) == NULL);
    }
    expect_whole_heap_free();
}

CASE(realloc_grows_in_place_when_a_copy_would_not_fit) {
    void *block = realloc(malloc(get_heap_size() / 2), get_heap_size() / 4 * 3);
    EXPECT(block != NULL);
    free(block);
}

CASE(the_peak_is_kept) {
    size_t size = get_heap_size() / 2;
    EXPECT(g_peak_heap_used < size);
    free(malloc(size));
    EXPECT(g_peak_heap_used >= size && g_peak_heap_used < size + size / 16);
}

CASE(sbrk_is_contiguous_and_shares_the_heap) {
    char *start = sbrk(0);
    EXPECT(sbrk(1000) == start && sbrk(3) == start + 1000 && sbrk(-3) == start + 1003);
    EXPECT(sbrk(-1001) == (void *)-1 && sbrk((intptr_t)get_heap_size()) == (void *)-1 && errno == ENOMEM);
    memset(start, 1, 1000);
    char *block = malloc(5000);
    char *later = sbrk(100);
    EXPECT(block >= start + 1000 && later >= block + 5000);
    memset(later, 2, 100);
    free(block);
    EXPECT(is_filled((unsigned char *)start, 1000, 1) && is_filled((unsigned char *)later, 100, 2));
}

/* Through a pointer, so that the compiler lets the misuse stand. */
static void (*volatile release)(void *) = free;

static void free_twice(size_t size) {
    void *before = malloc(size), *block = malloc(size);
    EXPECT(malloc(size) != NULL);
    release(before);
    release(block);
    release(block);
}

CASE(fatal_double_free_of_a_small_block) {
    free_twice(24);
}

CASE(fatal_double_free_of_a_large_block) {
    free_twice(get_heap_size() / 8);
}

CASE(fatal_free_of_a_foreign_pointer) {
    release(&slots[2]);
}

CASE(fatal_write_after_free) {
    void *block = malloc(24);
    EXPECT(malloc(24) != NULL);
    release(block);
    memset(block, 0x41, 8);
    EXPECT(malloc(24) != NULL);
}

CASE(fatal_use_of_a_failed_allocation) {
    *(volatile char *)malloc(get_heap_size()) = 1;
}

#define PIECE_COUNT 4096
#define PIECE_SIZE (8 << 10)
static void *touched[1 + PIECE_COUNT];

/* One large block and many small ones, with untouched memory between and above them. */
CASE(step_allocate_much_and_touch_96_mib) {
    touched[0] = memset(malloc(64 << 20), 1, 64 << 20);
    EXPECT(calloc(1, 1 << 30) != NULL);
    for (int i = 1; i <= PIECE_COUNT; i++)
        touched[i] = memset(malloc(PIECE_SIZE), 1, PIECE_SIZE);
    EXPECT(malloc(1 << 30) != NULL);
}

CASE(step_free_what_was_touched) {
    for (int i = PIECE_COUNT; i >= 0; i--)
        free(touched[i]);
    EXPECT(mallinfo().fordblks >= 96 << 20);
}
