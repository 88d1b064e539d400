#include "hosted_t.h"

#include <stdlib.h>

#define BLOCK_SIZE 4096

uint64_t add_to_blocks(uint8_t *bytes, uint64_t block_count) {
    uint64_t sum = 0;
    for (uint64_t block = 0; block < block_count; block++) {
        uint64_t amount = 0;
        if (amount_for(&amount, block) != SGX_SUCCESS)
            abort();
        for (const uint8_t *end = bytes + BLOCK_SIZE; bytes < end; bytes++) {
            sum += *bytes;
            *bytes += amount;
        }
    }
    return sum;
}

uint64_t await_word(uint64_t *words) {
    __atomic_store_n(&words[0], 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&words[8], __ATOMIC_SEQ_CST) == 0)
        __builtin_ia32_pause();
    return words[8];
}
