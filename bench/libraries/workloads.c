#include "workloads.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ALIGNMENTS 16

static _Alignas(64) char first[LARGEST_STRING + 4096], second[LARGEST_STRING + 4096];

/* Keeps the compiler from dropping a call whose result is not needed. */
#define USE(result) __asm__ volatile("" : : "r"(result) : "memory")

/* Text without a match or a difference, at alignments that vary from call to call. */
#define REPEAT(call)                                                                                         \
    for (size_t i = 0; i < count; i++) {                                                                     \
        size_t skipped = size < 64 ? 0 : i % ALIGNMENTS;                                                     \
        char *a = first + 3 + skipped, *b = second + 1032 + skipped;                                         \
        size_t n = size - skipped;                                                                           \
        USE(call);                                                                                           \
        (void)a, (void)b, (void)n;                                                                           \
    }                                                                                                        \
    break

static void run_string_workload(enum workload workload, size_t size, size_t count) {
    memset(first + 3, 'a', size);
    memset(second + 1032, 'a', size);
    for (size_t i = 0; workload == WORK_STRSTR && i < size; i++)
        first[3 + i] = (char)('a' + i * 7 % 26);
    first[3 + size] = second[1032 + size] = '\0';
    switch (workload) {
    case WORK_MEMCPY:
        REPEAT(memcpy(b, a, n));
    case WORK_MEMMOVE:
        REPEAT(memmove(a + 300, a, n));
    case WORK_MEMSET:
        REPEAT(memset(a, 'x', n));
    case WORK_MEMCMP:
        REPEAT(memcmp(a, b, n));
    case WORK_MEMCHR:
        REPEAT(memchr(a, '!', n));
    case WORK_STRLEN:
        REPEAT(strlen(a));
    case WORK_STRCHR:
        REPEAT(strchr(a, '!'));
    case WORK_STRRCHR:
        REPEAT(strrchr(a, '!'));
    case WORK_STRCMP:
        REPEAT(strcmp(a, b));
    case WORK_STRNCMP:
        REPEAT(strncmp(a, b, n));
    case WORK_STRCPY:
        REPEAT(strcpy(b, a));
    case WORK_STRSTR:
        REPEAT(strstr(a, "needle"));
    default:
        REPEAT(strcspn(a, " \t\n"));
    }
}

static void *touched(size_t size) {
    char *block = malloc(size);
    if (!block)
        abort();
    *block = 1;
    USE(block);
    return block;
}

static void run_mixed(size_t largest, size_t count) {
    void *blocks[1000] = {NULL};
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        void **block = &blocks[(random >> 48) * 1000 >> 16];
        free(*block);
        *block = touched(1 + ((random >> 32 & 0xffff) * largest >> 16));
    }
    for (size_t i = 0; i < 1000; i++)
        free(blocks[i]);
}

static void run_growth(size_t size, size_t count) {
    void *blocks[10000];
    for (size_t done = 0; done < count; done += 10000) {
        for (size_t i = 0; i < 10000; i++)
            blocks[i] = touched(size);
        for (size_t i = 0; i < 10000; i++)
            free(blocks[i]);
    }
}

void run_workload(enum workload workload, size_t size, size_t count) {
    if (workload == WORK_HEAP_PAIR) {
        for (size_t i = 0; i < count; i++)
            free(touched(size));
    } else if (workload == WORK_HEAP_MIXED) {
        run_mixed(size, count);
    } else if (workload == WORK_HEAP_GROWTH) {
        run_growth(size, count);
    } else {
        run_string_workload(workload, size, count);
    }
}
