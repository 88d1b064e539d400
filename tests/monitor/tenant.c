#include "abi/launch.h"
#include "tenant_t.h"

#include <nsgx_peer_region.h>
#include <sgx_tseal.h>
#include <sgx_utils.h>
#include <stdlib.h>

int add(int first, int second) {
    return first + second;
}

uint64_t make_secret(void) {
    static volatile char secret[32];
    for (size_t index = 0; index < sizeof secret; index++)
        secret[index] = (char)('A' + index * 7 % 26);
    return (uint64_t)secret;
}

sgx_status_t seal_key(uint8_t key[16]) {
    const sgx_key_request_t request = {.key_name = SGX_KEYSELECT_SEAL, .key_policy = SGX_KEYPOLICY_MRENCLAVE};
    return sgx_get_key(&request, (sgx_key_128bit_t *)key);
}

sgx_status_t seal(int number, uint8_t blob[1024]) {
    return sgx_seal_data(0, NULL, sizeof number, (const uint8_t *)&number,
                         sgx_calc_sealed_data_size(0, sizeof number), (sgx_sealed_data_t *)blob);
}

int unseal(uint8_t blob[1024]) {
    int number = 0;
    uint32_t size = sizeof number;
    const sgx_status_t status =
        sgx_unseal_data((sgx_sealed_data_t *)blob, NULL, NULL, (uint8_t *)&number, &size);
    return status == SGX_SUCCESS ? number : -1;
}

sgx_status_t report_for(const sgx_target_info_t *target, sgx_report_t *report) {
    return sgx_create_report(target, NULL, report);
}

void wait_in_app(void) {
    on_wait();
}

int sum_of_doubles(int count) {
    int sum = 0;
    for (int number = 1, doubled = 0; number <= count && twice(&doubled, number) == SGX_SUCCESS; number++)
        sum += doubled;
    return sum;
}

void touch(char *memory, size_t size) {
    for (size_t offset = 0; offset < size; offset += NSGX_PAGE_SIZE)
        ((volatile char *)memory)[offset] = 1;
}

static char *kept;

void touch_heap(size_t size) {
    kept = malloc(size);
    touch(kept, size);
}

void fill_statics(__attribute__((unused)) char value) {
#ifdef WITH_REGIONS
    static volatile char statics[16 << 20];
    for (size_t offset = 0; offset < sizeof statics; offset += NSGX_PAGE_SIZE)
        statics[offset] = value;
#endif
}

void free_heap(void) {
    free(kept);
}

void touch_heap_sparsely(size_t size, size_t step) {
    kept = calloc(size, 1);
    for (size_t offset = 0; offset < size; offset += step)
        ((volatile char *)kept)[offset] = 1;
}

size_t add_to_heap(size_t size, char amount) {
    size_t sum = 0;
    for (size_t offset = 0; offset < size; offset += NSGX_PAGE_SIZE)
        sum += (kept[offset] += amount);
    return sum;
}

/* A size of 0 closes the last one instead. */
sgx_status_t offer_region(__attribute__((unused)) size_t size) {
#ifdef WITH_REGIONS
    const nsgx_peer_t peer = {NSGX_PEER_MRENCLAVE, sgx_self_report()->body.mr_enclave, 0, 0};
    static nsgx_peer_region_t *region;
    if (size != 0)
        return nsgx_peer_region_open("tenants", size, &peer, &region);
    nsgx_peer_region_close(region);
    return SGX_SUCCESS;
#else
    return SGX_ERROR_FEATURE_NOT_SUPPORTED;
#endif
}

/* The cell's code returns from there, unless the result is 0. */
long call_kernel(uint64_t instruction, long number, long first, long second, long third) {
    register long fourth __asm__("r10") = 0;
    __asm__ volatile("sub $128, %%rsp; call *%[code]; add $128, %%rsp"
                     : "+a"(number)
                     : [code] "b"(instruction), "D"(first), "S"(second), "d"(third), "r"(fourth)
                     : "rcx", "r11", "cc", "memory");
    return number;
}

/* Each new thread runs the cell's code, and sleeps on a mailbox that nobody rings. */
int start_own_threads(uint64_t instruction, int count) {
    enum {
        clone_number = 56,
        thread_flags = 0x50f00
    };
    for (int started = 0; started < count; started++) {
        char *home = aligned_alloc(NSGX_PAGE_SIZE, NSGX_HOME_SIZE);
        nsgx_mailbox **thread = __builtin_memset(home + NSGX_HOME_SIZE - 1024, 0, 1024);
        *thread = calloc(1, sizeof **thread);
        if (call_kernel(instruction, clone_number, thread_flags, (long)thread, 0) < 0)
            return started;
    }
    return count;
}
