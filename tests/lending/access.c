#include "access.h"

uint64_t access_perform(access_run run) {
    uint64_t hash = 0, random = run.seed;
    for (uint64_t step = 0; step < (run.scattered ? run.scattered : run.count); step++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        volatile uint8_t *byte = run.first + run.stride * (run.scattered ? (random >> 32) % run.count : step);
        if (run.kind == ACCESS_READ || run.kind == ACCESS_UPDATE)
            hash = (hash ^ *byte) * 0x100000001b3 + 1;
        /* Few values, so that a byte often gets back one that a stale copy still holds. */
        if (run.kind == ACCESS_WRITE || run.kind == ACCESS_UPDATE)
            *byte = (uint8_t)(random >> 62) * 0x55;
        if (run.kind == ACCESS_COUNT)
            __atomic_fetch_add(byte, 1, __ATOMIC_RELAXED);
    }
    return hash;
}
