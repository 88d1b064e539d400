#include "kernels.h"

#include <string.h>

enum {
    NUMBERS = 8000,
    WORDS = 3000,
    LONGEST_WORD = 40,
    SIEVE_BITS = 1000000,
    PRIMES_IN_SIEVE = 78498,
    TOWNS = 64,
    TEXT_SIZE = 16384,
    SYMBOLS = 64
};

static void sift_down(uint32_t *heap, size_t parent, size_t size) {
    const uint32_t value = heap[parent];
    for (size_t child; (child = 2 * parent + 1) < size; parent = child) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= value)
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = value;
}

uint64_t sort_numbers(size_t count, uint64_t seed) {
    static uint32_t numbers[NUMBERS];
    uint64_t digest = 0;
    while (count--) {
        uint64_t sum = 0;
        for (size_t index = 0; index < NUMBERS; index++)
            sum += numbers[index] = next_random(&seed);
        for (size_t parent = NUMBERS / 2; parent-- > 0;)
            sift_down(numbers, parent, NUMBERS);
        for (size_t size = NUMBERS - 1; size > 0; size--) {
            const uint32_t largest = numbers[0];
            numbers[0] = numbers[size];
            numbers[size] = largest;
            sift_down(numbers, 0, size);
        }
        for (size_t index = 0; index < NUMBERS; index++) {
            check(index == 0 || numbers[index - 1] <= numbers[index], "the numbers are in order");
            sum -= numbers[index];
        }
        check(sum == 0, "no number was lost");
        digest += numbers[NUMBERS / 2];
    }
    return digest;
}

/* By binary insertion, so the time goes to the C library's strcmp and memmove. */
uint64_t sort_strings(size_t count, uint64_t seed) {
    static char words[WORDS][LONGEST_WORD + 1];
    static const char *sorted[WORDS];
    uint64_t digest = 0;
    while (count--) {
        for (size_t done = 0; done < WORDS; done++) {
            char *word = words[done];
            const size_t length = 1 + random_below(&seed, LONGEST_WORD);
            for (size_t index = 0; index < length; index++)
                word[index] = (char)('a' + random_below(&seed, 4));
            word[length] = '\0';

            size_t low = 0;
            for (size_t high = done; low < high;) {
                const size_t middle = (low + high) / 2;
                if (strcmp(sorted[middle], word) <= 0)
                    low = middle + 1;
                else
                    high = middle;
            }
            memmove(&sorted[low + 1], &sorted[low], (done - low) * sizeof *sorted);
            sorted[low] = word;
        }
        for (size_t index = 1; index < WORDS; index++)
            check(strcmp(sorted[index - 1], sorted[index]) <= 0, "the words are in order");
        digest += (uint64_t)(sorted[WORDS / 2] - words[0]);
    }
    return digest;
}

uint64_t sieve_bits(size_t count, uint64_t seed) {
    static uint64_t is_composite[SIEVE_BITS / 64];
    uint64_t digest = 0;
    while (count--) {
        memset(is_composite, 0, sizeof is_composite);
        size_t primes = 0;
        for (size_t number = 2; number < SIEVE_BITS; number++) {
            if (is_composite[number / 64] >> number % 64 & 1)
                continue;
            primes++;
            for (size_t multiple = number * number; multiple < SIEVE_BITS; multiple += number)
                is_composite[multiple / 64] |= (uint64_t)1 << multiple % 64;
        }
        check(primes == PRIMES_IN_SIEVE, "the count of primes below a million");
        digest += is_composite[random_below(&seed, SIEVE_BITS / 64)];
    }
    return digest;
}

uint64_t find_shortest_paths(size_t count, uint64_t seed) {
    static uint32_t road[TOWNS][TOWNS], path[TOWNS][TOWNS];
    uint64_t digest = 0;
    while (count--) {
        for (size_t from = 0; from < TOWNS; from++)
            for (size_t to = 0; to < TOWNS; to++)
                path[from][to] = road[from][to] = from == to ? 0 : 1 + random_below(&seed, 1000);
        for (size_t via = 0; via < TOWNS; via++)
            for (size_t from = 0; from < TOWNS; from++)
                for (size_t to = 0; to < TOWNS; to++) {
                    const uint32_t detour = path[from][via] + path[via][to];
                    path[from][to] = detour < path[from][to] ? detour : path[from][to];
                }

        /* A shortest path is a shortest path to some neighbour, and one more road. */
        const size_t from = random_below(&seed, TOWNS);
        for (size_t to = 0; to < TOWNS; to++) {
            uint32_t best = from == to ? 0 : UINT32_MAX;
            for (size_t last = 0; last < TOWNS; last++)
                if (last != to && path[from][last] + road[last][to] < best)
                    best = path[from][last] + road[last][to];
            check(path[from][to] == best, "the path is the shortest");
            digest += best;
        }
    }
    return digest;
}

/* Symbols come first, and the root last. */
typedef struct code_node {
    uint32_t weight;
    uint8_t parent; /* 0 until it has one */
    uint8_t children[2];
} code_node;

enum {
    ROOT = 2 * SYMBOLS - 2
};

static void grow_tree(code_node nodes[ROOT + 1]) {
    for (size_t parent = SYMBOLS; parent <= ROOT; parent++)
        for (int branch = 0; branch < 2; branch++) {
            size_t lightest = parent;
            for (size_t node = 0; node < parent; node++)
                if (!nodes[node].parent &&
                    (lightest == parent || nodes[node].weight < nodes[lightest].weight))
                    lightest = node;
            nodes[lightest].parent = (uint8_t)parent;
            nodes[parent].children[branch] = (uint8_t)lightest;
            nodes[parent].weight += nodes[lightest].weight;
        }
}

uint64_t code_by_huffman(size_t count, uint64_t seed) {
    static uint8_t text[TEXT_SIZE], packed[TEXT_SIZE];
    uint64_t digest = 0;
    while (count--) {
        code_node nodes[ROOT + 1] = {{0}};
        for (size_t index = 0; index < TEXT_SIZE; index++) {
            text[index] = (uint8_t)random_below(&seed, 1 + random_below(&seed, SYMBOLS));
            nodes[text[index]].weight++;
        }
        grow_tree(nodes);

        /* Codes are written from leaf to root, so the text is read back from its end. */
        size_t bits = 0;
        memset(packed, 0, sizeof packed);
        for (size_t index = 0; index < TEXT_SIZE; index++)
            for (size_t node = text[index]; node != ROOT; node = nodes[node].parent, bits++)
                packed[bits / 8] |= (uint8_t)((nodes[nodes[node].parent].children[1] == node) << bits % 8);
        check(bits < 6 * TEXT_SIZE, "the code is shorter than one of fixed length");
        digest += bits;

        for (size_t index = TEXT_SIZE; index-- > 0;) {
            size_t node = ROOT;
            while (node >= SYMBOLS) {
                bits--;
                node = nodes[node].children[packed[bits / 8] >> bits % 8 & 1];
            }
            check(node == text[index], "the text comes back");
        }
    }
    return digest;
}
