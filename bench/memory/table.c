#include "passes.h"

#define WORDS (8 << 20)
#define BANDWIDTH "Memory: arrays of 64 MiB"
#define PASS(name, function)                                                                                 \
    { BANDWIDTH, name, "GB/s", 8e-9 * WORDS / PARTS, WORDS, prepare_arrays, function }
#define JOIN(name, rows)                                                                                     \
    { "Hash join of two tables", name, "Mrows/s", 1e-6 * (rows), rows, prepare_tables, join_tables }

const workload workloads[] = {
    PASS("read", read_array),
    PASS("write", write_array),
    PASS("memcpy", copy_array),
    {BANDWIDTH, "follow pointers", "Mhops/s", 1e-6 * HOPS, WORDS, prepare_arrays, chase_pointers},
    JOIN("100,000 rows", 100000),
    JOIN("500,000 rows", 500000),
    JOIN("1,000,000 rows", 1000000),
    {0},
};
