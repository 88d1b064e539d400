/* Types that the EDL knows only by name. */
#pragma once

#include <stdint.h>

typedef void *buffer_t;
typedef const char *label_t;
typedef int triple_t[3];
typedef struct opaque opaque_t;

typedef struct {
    uint8_t tag;
    uint64_t value;
} pair_t;
