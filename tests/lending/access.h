/* Runs of memory accesses that the enclave makes on app memory, and the app on the model of it. */
#pragma once

#include <sgx_defs.h>
#include <stddef.h>
#include <stdint.h>

enum access_kind {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_UPDATE, /* reads, then writes */
    ACCESS_COUNT   /* adds one atomically, so several threads may share the bytes */
};

typedef struct access_run {
    uint8_t *first; /* the bytes concerned are first[0], first[stride] and so on */
    uint64_t stride;
    uint64_t count;
    uint64_t scattered; /* how many of them to pick at random; 0 for all, in order */
    uint64_t seed;
    enum access_kind kind;
} access_run;

#define ACCESS_BATCH_SIZE 4

typedef struct access_batch {
    size_t count;
    access_run runs[ACCESS_BATCH_SIZE];
} access_batch;

NSGX_BEGIN_C

/* Returns a hash of all that it read. */
uint64_t access_perform(access_run run);

NSGX_END_C
