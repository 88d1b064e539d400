#include "lending_t.h"

#include <ctype.h>
#include <sgx_trts_exception.h>
#include <stdlib.h>

#define LOAD(word) __atomic_load_n(word, __ATOMIC_SEQ_CST)
#define STORE(word, value) __atomic_store_n(word, value, __ATOMIC_SEQ_CST)

void reverse(char *text, size_t size) {
    for (size_t index = 0; index < size / 2; index++) {
        const char early = text[index];
        text[index] = text[size - 1 - index];
        text[size - 1 - index] = early;
    }
}

uint64_t load(const uint64_t *word) {
    return LOAD(word);
}

void store(uint64_t *word, uint64_t value) {
    STORE(word, value);
}

void shout(char *text) {
    for (; *text; text++)
        *text = (char)toupper(*text);
}

void shout_what_app_names(void) {
    for (char *text = NULL; name_text(&text) == SGX_SUCCESS && text;)
        shout(text);
}

uint64_t perform(access_run run) {
    return access_perform(run);
}

void raise_counters(counters *both, uint64_t times) {
    counters_raise(both, times);
}

void make_system_call(void) {
    long getpid_number = 39;
    __asm__ volatile("syscall" : "+a"(getpid_number) : : "rcx", "r11", "memory");
}

static volatile int instructions_skipped;

static int skip_ud2(sgx_exception_info_t *info) {
    instructions_skipped++;
    info->cpu_context.rip += 2;
    return EXCEPTION_CONTINUE_EXECUTION;
}

int survive_illegal_instruction(void) {
    void *handler = sgx_register_exception_handler(1, skip_ud2);
    __asm__ volatile("ud2" ::: "memory");
    sgx_unregister_exception_handler(handler);
    return instructions_skipped;
}

static void await(const uint64_t *flag) {
    while (LOAD(flag) == 0)
        __builtin_ia32_pause();
}

void store_then_await(uint64_t *word, uint64_t value, const uint64_t *flag) {
    STORE(word, value);
    await(flag);
}

void answer_each_odd(uint64_t *word, uint64_t last) {
    for (uint64_t seen = 0; seen < last;)
        if ((seen = LOAD(word)) % 2 == 1)
            STORE(word, ++seen);
}

uint64_t count_until(uint64_t *count, const uint64_t *flag) {
    uint64_t counted = 0;
    while (LOAD(flag) == 0)
        STORE(count, ++counted);
    return counted;
}

/* Returns a torn value of `watched` if it saw one, and else 0. */
uint64_t flip_and_watch(uint64_t *flipped, const uint64_t *watched, const uint64_t *flag) {
    uint64_t torn = 0;
    for (uint8_t round = 0; LOAD(flag) == 0; round++) {
        const uint64_t seen = LOAD(watched);
        if (seen != (seen & 0xff) * 0x0101010101010101)
            torn = seen;
        /* Now and then the top byte stays, so that a merge changes only part of the word. */
        STORE(flipped, (round * 0x0001010101010101U) | (uint64_t)(round >> 7) << 56);
    }
    return torn;
}

void perform_then_await(access_run run, uint64_t *done, const uint64_t *flag) {
    access_perform(run);
    store_then_await(done, 1, flag);
}

void converse(void *worker, access_batch *batch) {
    while (batch->count != 0) {
        uint64_t hash = 0;
        for (size_t index = 0; index < batch->count; index++)
            hash += access_perform(batch->runs[index]);
        if (report_batch(worker, hash, batch) != SGX_SUCCESS)
            abort();
    }
}

uint64_t repeat_until(access_run run, const uint64_t *flag, uint64_t *rounds) {
    uint64_t hash = 0;
    do {
        hash += access_perform(run);
        run.seed++;
        ++*rounds;
        /* The app has to replay every round. */
        for (int wait = 0; wait < 2000; wait++)
            __builtin_ia32_pause();
    } while (LOAD(flag) == 0);
    return hash;
}
