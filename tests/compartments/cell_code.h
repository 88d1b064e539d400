/* Where a test enclave finds the cell's code. */
#pragma once

#include "trts/internal.h"

#define CELL_CODE_SIZE 0x8000

static inline const uint8_t *cell_code(void) {
    return (const uint8_t *)((uint64_t)trts_self()->gate & ~(CELL_CODE_SIZE - 1UL));
}
