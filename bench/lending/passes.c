#include "passes.h"

uint64_t sum_words(const uint64_t *words, size_t count) {
    uint64_t sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += words[index];
    return sum;
}

void fill_words(uint64_t *words, size_t count, uint64_t first, size_t index) {
    for (size_t offset = 0; offset < count; offset++)
        words[offset] = first * (index + offset + 1);
}
