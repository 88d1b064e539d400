/* How both sides see that a buffer crossed. Timed calls stamp only its last byte, and others every byte. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum direction {
    IN = 1,
    OUT = 2,
    IN_OUT = IN | OUT
};

typedef struct stamp_t {
    uint32_t stride;
    uint32_t mark;
} stamp_t;

static inline uint8_t stamp_at(size_t offset, stamp_t stamp) {
    return (uint8_t)(stamp.mark + offset + (offset >> 12));
}

static inline void put_stamp(uint8_t *bytes, size_t size, stamp_t stamp) {
    for (size_t end = stamp.stride; end <= size; end += stamp.stride)
        bytes[end - 1] = stamp_at(end, stamp);
}

static inline int has_stamp(const uint8_t *bytes, size_t size, stamp_t stamp) {
    for (size_t end = stamp.stride; end <= size; end += stamp.stride)
        if (bytes[end - 1] != stamp_at(end, stamp))
            return 0;
    return 1;
}

static inline stamp_t answer_to(stamp_t stamp) {
    stamp.mark += 128;
    return stamp;
}

/* The callee's part. */
static inline int receive(uint8_t *bytes, size_t size, stamp_t stamp, int direction) {
    const int is_right = !(direction & IN) || has_stamp(bytes, size, stamp);
    if (direction & OUT)
        put_stamp(bytes, size, answer_to(stamp));
    return is_right;
}

/* The caller's part, afterwards. */
static inline int came_back(const uint8_t *bytes, size_t size, stamp_t stamp, int direction) {
    return has_stamp(bytes, size, direction & OUT ? answer_to(stamp) : stamp);
}
