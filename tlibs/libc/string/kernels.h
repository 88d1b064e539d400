/* The string loops, for vectors of WIDTH bytes. The includer defines WIDTH, KERNEL(name) and MASK_OF.
 *
 * Nothing is written outside the caller's range. Searches may read beyond it, but never into a page that a
 * loop over single bytes would not touch. */
#include "tlibs/libc/string/vector.h"

#include <limits.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")
#define BLOCK (4 * WIDTH)
#define ALL_LANES ((unsigned)((1UL << WIDTH) - 1))

/* From here on the processor's string instructions win, because they need not read what they overwrite. */
#define STRING_INSTRUCTION_SIZE ((size_t)256 << 10)

typedef char vector __attribute__((vector_size(WIDTH), aligned(1), may_alias));
typedef char piece16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t piece8 __attribute__((aligned(1), may_alias));
typedef uint32_t piece4 __attribute__((aligned(1), may_alias));
typedef uint16_t piece2 __attribute__((aligned(1), may_alias));

#define AT(type, address) (*(type *)(address))

INLINE unsigned lanes(vector comparison) {
    return (unsigned)MASK_OF(comparison);
}

INLINE vector repeated(int value) {
    return (vector){0} + (char)value;
}

INLINE int difference(const char *left, const char *right, size_t offset) {
    return (unsigned char)left[offset] - (unsigned char)right[offset];
}

/* ---- Copying and filling ---- */

/* Moves from one to two times `count` pieces, as two runs that may overlap. Loads come before stores. */
#define MOVE_ENDS(type, count, to, from, size)                                                               \
    do {                                                                                                     \
        type head[count], tail[count];                                                                       \
        UNROLLED for (size_t i = 0; i < (count); i++) {                                                      \
            head[i] = AT(const type, (from) + i * sizeof(type));                                             \
            tail[i] = AT(const type, (from) + (size) - (i + 1) * sizeof(type));                              \
        }                                                                                                    \
        UNROLLED for (size_t i = 0; i < (count); i++) {                                                      \
            AT(type, (to) + i * sizeof(type)) = head[i];                                                     \
            AT(type, (to) + (size) - (i + 1) * sizeof(type)) = tail[i];                                      \
        }                                                                                                    \
    } while (0)

struct block {
    vector a, b, c, d;
};

INLINE struct block load_block(const char *from) {
    const vector *vectors = (const vector *)from;
    return (struct block){vectors[0], vectors[1], vectors[2], vectors[3]};
}

INLINE void store_block(char *to, struct block block) {
    vector *vectors = (vector *)to;
    vectors[0] = block.a;
    vectors[1] = block.b;
    vectors[2] = block.c;
    vectors[3] = block.d;
}

/* The loops store to aligned addresses. The ragged ends are loaded first and stored last. */
INLINE void move_forwards(char *to, const char *from, size_t size) {
    vector head = AT(const vector, from);
    struct block tail = load_block(from + size - BLOCK);
    for (size_t offset = WIDTH - (uintptr_t)to % WIDTH; offset < size - BLOCK; offset += BLOCK)
        store_block(to + offset, load_block(from + offset));
    store_block(to + size - BLOCK, tail);
    AT(vector, to) = head;
}

INLINE void move_backwards(char *to, const char *from, size_t size) {
    struct block head = load_block(from);
    vector tail = AT(const vector, from + size - WIDTH);
    for (size_t end = size - (uintptr_t)(to + size) % WIDTH; end > BLOCK; end -= BLOCK)
        store_block(to + end - BLOCK, load_block(from + end - BLOCK));
    store_block(to, head);
    AT(vector, to + size - WIDTH) = tail;
}

void *KERNEL(memmove)(void *destination, const void *source, size_t size) {
    char *to = destination;
    const char *from = source;
    if (size <= 32) {
        if (size >= 16)
            MOVE_ENDS(piece16, 1, to, from, size);
        else if (size >= 8)
            MOVE_ENDS(piece8, 1, to, from, size);
        else if (size >= 4)
            MOVE_ENDS(piece4, 1, to, from, size);
        else if (size >= 2)
            MOVE_ENDS(piece2, 1, to, from, size);
        else if (size == 1)
            *to = *from;
    } else if (size <= 2 * WIDTH) {
        MOVE_ENDS(vector, 1, to, from, size);
    } else if (size <= BLOCK) {
        MOVE_ENDS(vector, 2, to, from, size);
    } else if (size <= 2 * BLOCK) {
        MOVE_ENDS(vector, 4, to, from, size);
    } else if ((uintptr_t)to - (uintptr_t)from < size) {
        move_backwards(to, from, size);
    } else {
        move_forwards(to, from, size);
    }
    return destination;
}

#define FILL_ENDS(type, value, to, size) (AT(type, to) = AT(type, (to) + (size) - sizeof(type)) = (value))

void *KERNEL(memset)(void *destination, int value, size_t size) {
    char *to = destination;
    if (size <= 32) {
        uint64_t word = (unsigned char)value * 0x0101010101010101UL;
        if (size >= 16)
            FILL_ENDS(piece16, (piece16){0} + (char)value, to, size);
        else if (size >= 8)
            FILL_ENDS(piece8, word, to, size);
        else if (size >= 4)
            FILL_ENDS(piece4, (uint32_t)word, to, size);
        else if (size >= 2)
            FILL_ENDS(piece2, (uint16_t)word, to, size);
        else if (size == 1)
            *to = (char)value;
        return destination;
    }
    if (size >= STRING_INSTRUCTION_SIZE) {
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(value) : "memory");
        return destination;
    }
    vector filler = repeated(value);
    FILL_ENDS(vector, filler, to, size);
    if (size > BLOCK) {
        struct block block = {filler, filler, filler, filler};
        for (size_t offset = WIDTH - (uintptr_t)to % WIDTH; offset < size - BLOCK; offset += BLOCK)
            store_block(to + offset, block);
        store_block(to + size - BLOCK, block);
    } else if (size > 2 * WIDTH) {
        FILL_ENDS(vector, filler, to + WIDTH, size - 2 * WIDTH);
    }
    return destination;
}

/* ---- Searching ---- */

enum {
    FIND_VALUE = 1,
    FIND_ZERO = 2,
    BOUNDED = 4
};

INLINE vector matches(const char *address, vector value, int mode) {
    vector bytes = AT(const vector, address);
    vector found = {0};
    if (mode & FIND_VALUE)
        found |= bytes == value;
    if (mode & FIND_ZERO)
        found |= bytes == 0;
    return found;
}

INLINE bool block_matches(const char *address, vector value, int mode) {
    vector found = {0};
    UNROLLED for (size_t i = 0; i < BLOCK; i += WIDTH) found |= matches(address + i, value, mode);
    return lanes(found) != 0;
}

/* The offset of the first match. If BOUNDED, `limit` is not zero, and no match gives `limit` or more. */
INLINE size_t find(const char *start, int byte, size_t limit, int mode) {
    vector value = repeated(byte);
    size_t skipped = (uintptr_t)start % WIDTH;
    unsigned found = lanes(matches(start - skipped, value, mode)) >> skipped;
    if (found)
        return __builtin_ctz(found);

    for (size_t offset = WIDTH - skipped;;) {
        UNROLLED for (int i = 0; i < 4; i++, offset += WIDTH) {
            if ((mode & BOUNDED) && offset >= limit)
                return limit;
            found = lanes(matches(start + offset, value, mode));
            if (found)
                return offset + __builtin_ctz(found);
        }
        offset -= (uintptr_t)(start + offset) % BLOCK;
        while ((!(mode & BOUNDED) || offset < limit) && !block_matches(start + offset, value, mode))
            offset += BLOCK;
    }
}

size_t KERNEL(strlen)(const char *text) {
    return find(text, 0, 0, FIND_ZERO);
}

char *KERNEL(strchrnul)(const char *text, int value) {
    return (char *)text + find(text, value, 0, FIND_VALUE | FIND_ZERO);
}

void *KERNEL(memchr)(const void *memory, int value, size_t size) {
    size_t offset = size ? find(memory, value, size, FIND_VALUE | BOUNDED) : 0;
    return offset < size ? (char *)memory + offset : NULL;
}

void *KERNEL(memrchr)(const void *memory, int byte, size_t size) {
    const char *start = memory;
    vector value = repeated(byte);
    while (size > BLOCK && !block_matches(start + size - BLOCK, value, FIND_VALUE))
        size -= BLOCK;
    while (size > 0) {
        /* The aligned vector that holds the last byte, shifted so that this byte is the top bit. */
        size_t last_lane = (uintptr_t)(start + size - 1) % WIDTH;
        unsigned found = lanes(matches(start + size - 1 - last_lane, value, FIND_VALUE)) << (31 - last_lane);
        size_t distance = found ? (size_t)__builtin_clz(found) : last_lane;
        if (distance >= size)
            break;
        size -= distance + 1;
        if (found)
            return (char *)start + size;
    }
    return NULL;
}

char *KERNEL(strrchr)(const char *text, int byte) {
    const char *address = text - (uintptr_t)text % WIDTH, *last = NULL;
    vector value = repeated(byte);
    for (unsigned wanted = ALL_LANES << (text - address);; wanted = ALL_LANES) {
        unsigned ends = lanes(matches(address, value, FIND_ZERO)) & wanted;
        unsigned found = lanes(matches(address, value, FIND_VALUE)) & wanted & (ends ^ (ends - 1));
        if (found)
            last = address + 31 - __builtin_clz(found);
        if (ends)
            return (char *)last;
        address += WIDTH;
        if ((uintptr_t)address % BLOCK == 0)
            while (!block_matches(address, value, FIND_VALUE | FIND_ZERO))
                address += BLOCK;
    }
}

char *KERNEL(find_pair)(const char *text, char first, char second) {
    const char *address = text - (uintptr_t)text % WIDTH;
    unsigned wanted = ALL_LANES << (text - address);
    for (uint64_t after_first = 0;; address += WIDTH, wanted = ALL_LANES, after_first >>= WIDTH) {
        vector bytes = AT(const vector, address);
        after_first |= (uint64_t)(lanes(bytes == repeated(first)) & wanted) << 1;
        unsigned ends = (lanes(bytes == repeated(second)) & after_first) | (lanes(bytes == 0) & wanted);
        if (ends) {
            const char *end = address + __builtin_ctz(ends);
            return *end ? (char *)end - 1 : NULL;
        }
    }
}

/* Costs one comparison for each member of the set. */
size_t KERNEL(span)(const char *text, const char *set, bool of_members) {
    const char *address = text - (uintptr_t)text % WIDTH;
    unsigned wanted = ALL_LANES << (text - address) & ALL_LANES;
    for (;; address += WIDTH, wanted = ALL_LANES) {
        vector bytes = AT(const vector, address);
        vector found = {0};
        for (const char *member = set; *member; member++)
            found |= bytes == repeated(*member);
        unsigned ends = (of_members ? ~lanes(found) : lanes(found | (bytes == 0))) & wanted;
        if (ends)
            return address + __builtin_ctz(ends) - text;
    }
}

/* ---- Comparing ---- */

/* The lanes in which a comparison goes on: equal, and for text also not the end. */
INLINE vector agreement(const char *left, const char *right, bool text) {
    vector bytes = AT(const vector, left);
    vector equal = bytes == AT(const vector, right);
    if (text)
        equal &= bytes != 0;
    return equal;
}

INLINE unsigned stops(const char *left, const char *right, bool text) {
    return lanes(agreement(left, right, text)) ^ ALL_LANES;
}

/* The first offset in [offset, end) at which the comparison stops, or `end`, which is at least WIDTH.
 * It does not stop before `offset`, so the last vector may reach back there. */
INLINE size_t find_stop(const char *left, const char *right, size_t offset, size_t end, bool text) {
    for (; offset + BLOCK <= end; offset += BLOCK) {
        vector all = ~(vector){0};
        UNROLLED for (size_t i = 0; i < BLOCK; i += WIDTH) all &=
            agreement(left + offset + i, right + offset + i, text);
        if (lanes(all) != ALL_LANES)
            break;
    }
    for (; offset + WIDTH < end; offset += WIDTH) {
        unsigned found = stops(left + offset, right + offset, text);
        if (found)
            return offset + __builtin_ctz(found);
    }
    unsigned found = stops(left + end - WIDTH, right + end - WIDTH, text);
    return found ? end - WIDTH + __builtin_ctz(found) : end;
}

/* How many bytes can be read at both addresses without entering another page. */
INLINE size_t room_in_pages(const char *left, const char *right) {
    size_t a = (uintptr_t)left % PAGESIZE, b = (uintptr_t)right % PAGESIZE;
    return PAGESIZE - (a > b ? a : b);
}

/* Goes on from `offset`, before which nothing stops the comparison. */
INLINE int compare_rest(const char *left, const char *right, size_t offset, size_t limit, bool text) {
    for (; offset < WIDTH && offset < limit; offset++)
        if (left[offset] != right[offset] || (text && !left[offset]))
            return difference(left, right, offset);

    if (offset >= BLOCK)
        offset -= (uintptr_t)(left + offset) % WIDTH;
    while (offset < limit) {
        size_t end = text ? offset + room_in_pages(left + offset, right + offset) : limit;
        end = end < limit ? end : limit;
        offset = find_stop(left, right, offset, end, text);
        if (offset < end)
            return difference(left, right, offset);
    }
    return 0;
}

/* Out of line, so that short comparisons save no registers. */
static __attribute__((noinline)) int compare_rest_of_text(const char *left, const char *right, size_t offset,
                                                          size_t limit) {
    return compare_rest(left, right, offset, limit, true);
}

static __attribute__((noinline)) int compare_rest_of_memory(const char *left, const char *right,
                                                            size_t offset, size_t limit) {
    return compare_rest(left, right, offset, limit, false);
}

INLINE int compare(const char *left, const char *right, size_t limit, bool text) {
    size_t offset = 0;
    if (__builtin_expect(room_in_pages(left, right) >= BLOCK, 1)) {
        UNROLLED for (; offset < BLOCK; offset += WIDTH) {
            if (offset >= limit)
                return 0;
            unsigned found = stops(left + offset, right + offset, text);
            if (found) {
                offset += __builtin_ctz(found);
                return offset < limit ? difference(left, right, offset) : 0;
            }
        }
    } else if (limit > 0 && room_in_pages(left, right) >= WIDTH) {
        offset = __builtin_ctzl(stops(left, right, text) | 1UL << WIDTH);
    }
    return text ? compare_rest_of_text(left, right, offset, limit)
                : compare_rest_of_memory(left, right, offset, limit);
}

int KERNEL(memcmp)(const void *left, const void *right, size_t size) {
    return compare(left, right, size, false);
}

int KERNEL(strcmp)(const char *left, const char *right) {
    return compare(left, right, SIZE_MAX, true);
}

int KERNEL(strncmp)(const char *left, const char *right, size_t limit) {
    return compare(left, right, limit, true);
}
