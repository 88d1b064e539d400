#include "passes.h"

#include <string.h>

/* `source` holds each index's successor in a pseudo-random walk. Only `target` is ever written. */
static uint64_t *source, *target;
static uint64_t sums[PARTS];

static uint64_t successor(uint64_t index, size_t words) {
    return (index * 1664525 + 1013904223) % words;
}

void prepare_arrays(size_t words) {
    static size_t prepared;
    if (prepared == words)
        return;
    prepared = words;
    source = workload_memory(source, words, sizeof *source);
    target = workload_memory(target, words, sizeof *target);
    memset(sums, 0, sizeof sums);
    for (size_t index = 0; index < words; index++) {
        target[index] = source[index] = successor(index, words);
        if (index < words / PARTS * PARTS)
            sums[index / (words / PARTS)] += source[index];
    }
}

uint64_t read_array(size_t words, uint64_t seed) {
    const size_t count = words / PARTS;
    const uint64_t *part = source + seed % PARTS * count;
    uint64_t lanes[4] = {0};
    size_t index = 0;
    for (; index + 4 <= count; index += 4)
        for (size_t lane = 0; lane < 4; lane++)
            lanes[lane] += part[index + lane];
    for (; index < count; index++)
        lanes[0] += part[index];
    const uint64_t sum = lanes[0] + lanes[1] + lanes[2] + lanes[3];
    check(sum == sums[seed % PARTS], "the sum");
    return sum;
}

uint64_t write_array(size_t words, uint64_t seed) {
    const size_t count = words / PARTS;
    uint64_t *part = target + seed % PARTS * count, state = seed;
    for (size_t index = 0; index < count; index++)
        part[index] = seed + index;
    const size_t sample = random_below(&state, count);
    check(part[sample] == seed + sample, "a word that was written");
    return part[sample];
}

uint64_t copy_array(size_t words, uint64_t seed) {
    const size_t count = words / PARTS, start = seed % PARTS * count;
    const size_t sample = start + random_below(&seed, count);
    target[sample] = words;
    memcpy(target + start, source + start, count * sizeof *source);
    check(target[sample] == successor(sample, words), "a word that was copied");
    return target[sample];
}

uint64_t chase_pointers(size_t words, uint64_t seed) {
    uint64_t index = random_below(&seed, words), expected = index;
    for (size_t hop = 0; hop < HOPS; hop++) {
        index = source[index];
        expected = successor(expected, words);
    }
    check(index == expected, "where the walk ends");
    return index;
}
