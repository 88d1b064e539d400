#include "house_t.h"

#include <sgx_utils.h>
#include <string.h>

static volatile uint64_t kept;

__attribute__((constructor)) static void make_secret(void) {
    kept = SECRET;
}

void reveal(uint64_t *secret) {
    *secret += kept;
}

uint64_t locate_secret(void) {
    return (uint64_t)&kept;
}

int reverse(const void *input, void *output, size_t size) {
    for (size_t index = 0; input && output && index < size; index++)
        ((char *)output)[index] = ((const char *)input)[size - 1 - index];
    return input != NULL;
}

struct padded mix(struct padded value, double factor, char *text, int pair[2]) {
    const int first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
    memset(text, '*', strlen(text) + 1);
    return (struct padded){(char)(value.small + 1), (uint64_t)((double)value.large * factor)};
}

int sum_on_thread(int addend) {
    static _Thread_local int sum = 1000;
    int *scratch = malloc(sizeof *scratch);
    *scratch = sum + addend;
    sum = *scratch;
    free(scratch);
    return sum;
}

int derive_key(uint8_t key[16]) {
    const sgx_key_request_t request = {.key_name = SGX_KEYSELECT_REPORT};
    return sgx_self_report() && sgx_get_key(&request, (sgx_key_128bit_t *)key) == SGX_SUCCESS;
}
