#include "hot_t.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                                    \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return __LINE__;                                                                                 \
    } while (0)

int count_out(int thread, uint64_t count, uint64_t awaited_every) {
    for (uint64_t number = 0; number < count; number++) {
        uint64_t echo = 0;
        if (number % awaited_every != 0)
            EXPECT(take_posted_number(thread, number) == SGX_SUCCESS);
        else
            EXPECT(take_number(&echo, thread, number) == SGX_SUCCESS && echo == ~number);
    }
    return 0;
}

uint64_t count_in(int thread, uint64_t number) {
    static uint64_t next[8];
    return next[thread]++ - number;
}

int double_inside(int value) {
    uint64_t echo = 0;
    return take_number(&echo, 0, (uint64_t)value) == SGX_SUCCESS ? 2 * (int)~echo : -1;
}

void nothing_inside(void) {}

sgx_status_t answer_odd_ones_inside(sgx_status_t (*real)(int *, int), int *result, int value) {
    *result = -value;
    return value % 2 ? SGX_SUCCESS : real(result, value);
}

static int mixed_ways(int *cell) {
    (void)cell;
    for (uint64_t number = 0; number < 30000; number++) {
        uint64_t echo = 0;
        EXPECT((number % 7 == 0   ? take_ordinary_number(0, number)
                : number % 5 == 0 ? take_number(&echo, 0, number)
                                  : take_posted_number(0, number)) == SGX_SUCCESS);
    }
    return 0;
}

static int buffers(int *cell) {
    (void)cell;
    for (size_t size = 1; size < 100000; size = size * 3 / 2 + 1) {
        uint8_t *bytes = malloc(size);
        int result = 0;
        memset(bytes, (int)size, size);
        EXPECT(take_text("text", bytes, size) == SGX_SUCCESS && take_text(NULL, NULL, 0) == SGX_SUCCESS);
        errno = 0;
        EXPECT(fill(&result, bytes, size, 1, 2, 3, 4) == SGX_SUCCESS && result == 10 && errno == EDOM);
        EXPECT(bytes[0] == (uint8_t)(size + 1) && bytes[size - 1] == (uint8_t)(size + 1));
        free(bytes);
    }
    EXPECT(take_text("outside", (const uint8_t *)8, 1) == SGX_ERROR_INVALID_PARAMETER);
    return 0;
}

static int nested(int *cell) {
    (void)cell;
    for (int value = 0; value < 2000; value++) {
        int result = 0;
        EXPECT(call_back(&result, value) == SGX_SUCCESS && result == 2 * value + 1);
    }
    return 0;
}

static int app_memory(int *cell) {
    for (int round = 0; round < 200; round++) {
        *cell += 1;
        EXPECT(run_action() == SGX_SUCCESS && *cell == 2 * round + 2);
    }
    *cell += 1;
    return run_posted_action();
}

static int action(int *cell) {
    (void)cell;
    return run_action();
}

/* Long enough for the responder to fall asleep each time. Makes no other call until the app has heard. */
static int post_after_silence(int *cell) {
    for (int round = 1; round <= 3; round++) {
        for (int pause = 0; pause < 100000; pause++)
            __builtin_ia32_pause();
        EXPECT(run_posted_action() == SGX_SUCCESS);
        while (__atomic_load_n(cell, __ATOMIC_ACQUIRE) != round)
            __builtin_ia32_pause();
    }
    return 0;
}

static int post_and_go_on(int *cell) {
    EXPECT(run_posted_action() == SGX_SUCCESS);
    __atomic_store_n(cell, 1, __ATOMIC_RELEASE);
    return 0;
}

static int post_and_crash(int *cell) {
    (void)cell;
    for (uint64_t number = 0; number < 100; number++)
        take_posted_number(0, number);
    abort();
}

static int profile(int *cell) {
    for (int value = 1; value <= 4; value++) {
        int result = 0;
        EXPECT(profiled(&result, value) == SGX_SUCCESS);
        *cell += result;
    }
    return 0;
}

static int use_memory(int *cell) {
    volatile char deep[100 << 10];
    char *volatile large = malloc(3 << 20);
    deep[0] = (char)(*cell | 1);
    free(large);
    return deep[0] == 0;
}

#define SCENARIO(function)                                                                                   \
    { #function, function }

int run_scenario(const char *name, int *cell) {
    static const struct {
        const char *name;
        int (*run)(int *);
    } scenarios[] = {SCENARIO(mixed_ways),     SCENARIO(buffers),        SCENARIO(nested),
                     SCENARIO(app_memory),     SCENARIO(action),         SCENARIO(post_after_silence),
                     SCENARIO(post_and_go_on), SCENARIO(post_and_crash), SCENARIO(profile),
                     SCENARIO(use_memory)};
    for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++)
        if (strcmp(name, scenarios[index].name) == 0)
            return scenarios[index].run(cell);
    return -1;
}
