/* Work that is compiled twice: into an enclave, and into the app. nsgx_workloads makes a benchmark of it. */
#pragma once

#include <sgx_defs.h>
#include <stddef.h>
#include <stdint.h>

NSGX_BEGIN_C

typedef struct workload {
    const char *heading;
    const char *name;
    const char *unit; /* of a rate */
    double amount;    /* of that unit, in one slice */
    size_t size;      /* what the functions get; a quick run gives them less, down to 1 */

    /* Not timed, and may be null. It replaces what an earlier call made. */
    void (*prepare)(size_t size);

    /* Checks its own results. It also returns a digest of them, which must be the same on every side. */
    uint64_t (*slice)(size_t size, uint64_t seed);
} workload;

/* Each benchmark defines this. An entry without a name ends it. */
extern const workload workloads[];

/* Ends the benchmark. */
__attribute__((noreturn)) void workload_fail(const char *what);

static inline void check(int condition, const char *what) {
    if (!condition)
        workload_fail(what);
}

/* Frees `old`, and returns zeroed memory. */
void *workload_memory(void *old, size_t count, size_t size);

/* A sequence that is the same on every side. Its top bits are the good ones. */
static inline uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

static inline uint32_t random_below(uint64_t *state, uint64_t limit) {
    return (uint32_t)(next_random(state) * limit >> 32);
}

/* Seed 0 prepares, and any other runs a slice. */
uint64_t workload_step(size_t index, size_t size, uint64_t seed);

/* The app's way to the same in an enclave. Returns an sgx_status_t. */
int workload_step_in(uint64_t enclave, uint64_t *digest, size_t index, size_t size, uint64_t seed);

/* The signed file's path. */
extern const char workload_enclave[];

NSGX_END_C
