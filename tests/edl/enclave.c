/* The ECALLs that have no twin in the app. */
#include "sides.h"

#include <errno.h>
#include <string.h>

static uint8_t secret[64] = "secret";

void take_string(const char *text, size_t *length) {
    served++;
    *length = text ? strlen(text) : (size_t)GOT_NULL;
}

void take_words(uint32_t *words, size_t count) {
    served++;
    for (size_t index = 0; words && index < count; index++)
        words[index]++;
}

/* Every member is zero and every other byte is not. */
static struct record dirty_record(void) {
    struct record record;
    memset(&record, 0xAA, sizeof record);
    memset(&record.real, 0, 10);
    record.tag = record.last = 0;
    for (int index = 0; index < 2; index++) {
        record.cells[index].tag = 0;
        record.cells[index].value = 0;
    }
    __asm__ volatile("" : : "r"(&record) : "memory");
    return record;
}

__attribute__((noinline)) static void soil_stack(void) {
    uint8_t bytes[4096];
    memset(bytes, 0xAA, sizeof bytes);
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

struct record padded_result(void) {
    return dirty_record();
}

void send_secrets(void) {
    uint8_t bytes[] = {1, 2};
    struct blob blob = {sizeof bytes, bytes, 0, (uint32_t *)secret};
    soil_stack();
    see_padded(0, dirty_record());
    see_buffers(secret, &blob);
}

uint64_t enclave_address(void) {
    return (uintptr_t)secret;
}

int calls_served(void) {
    return served;
}

int run_scenario(const char *name) {
    for (size_t index = 0; index < scenario_count; index++) {
        if (strcmp(scenarios[index].name, name) == 0)
            return scenarios[index].run();
    }
    return -1;
}

int errno_after(int value, int propagate) {
    int result = 0;
    errno = 0;
    if (propagate)
        return set_errno(&result, value) == SGX_SUCCESS && result == -value ? errno : -1;
    return set_errno_quietly(value) == SGX_SUCCESS ? errno : -1;
}

void sort_blobs(struct blob *blobs) {
    if (blobs[0].bytes[0] > blobs[1].bytes[0]) {
        const struct blob first = blobs[0];
        blobs[0] = blobs[1];
        blobs[1] = first;
    }
}

int call_back(int allowed) {
    int result = -1;
    const sgx_status_t status = allowed ? allowing(&result) : forbidding(&result);
    return status == SGX_SUCCESS ? result : -1;
}

int private_call(void) {
    return 42;
}
