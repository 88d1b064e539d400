#include "cell/cell.h"

_Static_assert(sizeof(cell_process) <= NSGX_PAGE_SIZE, "the desk lies above it");
_Static_assert(offsetof(nsgx_key_schedule, last_block_mask) == 240 && sizeof(sgx_key_id_t) == 32,
               "see cmac.S");

typedef union policy {
    sgx_key_request_t request;
    uint64_t words[sizeof(sgx_key_request_t) / 8];
} policy;

static policy policy_of(const sgx_key_request_t *request) {
    policy result = {*request};
    result.request.key_id = (sgx_key_id_t){{0}};
    return result;
}

bool cell_derive_key(cell_key_cache *cache, const sgx_key_request_t *request, sgx_key_128bit_t key) {
    const policy wanted = policy_of(request);
    uint64_t reserved = 0;
    for (size_t word = CELL_POLICY_WORDS; word < sizeof wanted / 8; word++)
        reserved |= wanted.words[word];
    if (reserved)
        return false;

    bool found = false;
    cell_lock(&cache->lock);
    for (size_t index = 0; !found && index < CELL_CACHED_POLICIES && index < cache->stored; index++) {
        uint64_t difference = 0;
        for (size_t word = 0; word < CELL_POLICY_WORDS; word++)
            difference |= wanted.words[word] ^ cache->entries[index].policy[word];
        found = difference == 0;
        if (found)
            cell_cmac(&cache->entries[index].schedule, &request->key_id, key);
    }
    cell_unlock(&cache->lock);
    return found;
}

void cell_keep_base_key(cell_key_cache *cache, const sgx_key_request_t *request,
                        const nsgx_key_schedule *schedule) {
    const policy granted = policy_of(request);
    cell_lock(&cache->lock);
    const size_t index = cache->stored++ % CELL_CACHED_POLICIES;
    memcpy(cache->entries[index].policy, granted.words, sizeof cache->entries[index].policy);
    cache->entries[index].schedule = *schedule;
    cell_unlock(&cache->lock);
}
