#pragma once

#include "cases.h"

#include <pthread.h>
#include <stdint.h>

#define THREAD_COUNT 4

size_t get_heap_size(void);

/* Runs function(0) to function(THREAD_COUNT - 1) at once. */
static inline void run_in_threads(void *(*function)(void *)) {
    pthread_t threads[THREAD_COUNT];
    for (uintptr_t i = 0; i < THREAD_COUNT; i++)
        EXPECT(pthread_create(&threads[i], NULL, function, (void *)i) == 0);
    for (int i = 0; i < THREAD_COUNT; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
}

static inline uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}
