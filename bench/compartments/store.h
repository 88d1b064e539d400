/* YCSB's table in an SQLite database in memory. The core and a compartment each link a copy. */
#pragma once

#include <stdint.h>

#define FIELD_COUNT 10

struct field {
    char text[100];
};

struct record {
    struct field fields[FIELD_COUNT];
};

/* Reads the record, or if `updates`, sets that field of it. */
struct operation {
    uint64_t key;
    unsigned field;
    int updates;
    struct field value;
};

#define BATCH_SIZE 10

/* Whether operations compile their SQL each time, or keep a statement. */
void store_set_compiling(int compiles);

/* Each returns whether it found, or changed, one row. */
int store_insert(uint64_t key, const struct record *record);
int store_read(uint64_t key, struct record *record);
int store_update(uint64_t key, unsigned field, const struct field *value);

/* Returns whether all did. Each read fills the next record. */
int store_run_batch(const struct operation operations[BATCH_SIZE], struct record *records);
