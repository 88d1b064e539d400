/* The base keys of the policies that this enclave used last, so that another KEYID needs no monitor.
 *
 * A base key gives only keys that EGETKEY would give this enclave anyway. The cache lies in the control
 * thread's home, within the enclave's range, where no ECALL argument may point. */
#pragma once

#include "abi/key_schedule.h"

#include <sgx_key.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* A request up to its reserved tail, in whole words. */
#define CELL_POLICY_WORDS ((offsetof(sgx_key_request_t, reserved2) + 7) / 8)
#define CELL_CACHED_POLICIES 8

typedef struct cell_key_cache {
    uint32_t lock;
    uint64_t stored; /* how many there ever were; the oldest gives way */
    struct {
        uint64_t policy[CELL_POLICY_WORDS];
        nsgx_key_schedule schedule;
    } entries[CELL_CACHED_POLICIES];
} cell_key_cache;

/* False unless the monitor granted a request that differs from this one in KEYID alone. */
bool cell_derive_key(cell_key_cache *cache, const sgx_key_request_t *request, sgx_key_128bit_t key);

void cell_keep_base_key(cell_key_cache *cache, const sgx_key_request_t *request,
                        const nsgx_key_schedule *schedule);

/* cmac.S */
void cell_cmac(const nsgx_key_schedule *schedule, const sgx_key_id_t *key_id, sgx_key_128bit_t key);

#pragma GCC visibility pop
