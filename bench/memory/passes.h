/* Work that is too large for the processor's caches. */
#pragma once

#include "workload.h"

/* Two arrays of that many words. A slice takes the next of PARTS parts. */
enum {
    PARTS = 4,
    HOPS = 20000
};
void prepare_arrays(size_t words);
uint64_t read_array(size_t words, uint64_t seed);
uint64_t write_array(size_t words, uint64_t seed);
uint64_t copy_array(size_t words, uint64_t seed);
uint64_t chase_pointers(size_t words, uint64_t seed);

/* Two tables of that many rows. */
void prepare_tables(size_t rows);
uint64_t join_tables(size_t rows, uint64_t seed);
