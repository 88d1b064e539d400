#include "abi/leaves.h"
#include "probe.h"

#include <sgx_thread.h>
#include <sgx_trts.h>
#include <sgx_utils.h>
#include <stdlib.h>
#include <string.h>

static int construction_count;
static char secret[] = "a secret of the enclave's";

__attribute__((constructor)) static void construct(void) {
    construction_count++;
    on_event("constructor");
}

__attribute__((destructor)) static void destruct(void) {
    on_event("destructor");
}

int constructions(void) {
    return construction_count;
}

int add(int first, int second) {
    return first + second;
}

uint64_t sum(const uint8_t *bytes, size_t size) {
    uint64_t total = 0;
    for (size_t index = 0; index < size; index++)
        total += bytes[index];
    return total;
}

void fill(uint8_t *bytes, size_t size) {
    memset(bytes, 0x5a, size);
}

int call_back(int depth) {
    int result = -1;
    return on_call(&result, depth) == SGX_SUCCESS ? result : -1;
}

int nested(int depth) {
    return call_back(depth);
}

sgx_status_t send_out(size_t size) {
    uint8_t *bytes = calloc(size, 1);
    if (!bytes)
        return SGX_ERROR_OUT_OF_MEMORY;
    bytes[size - 1] = 7;
    const sgx_status_t status = on_bytes(bytes, size);
    free(bytes);
    return status;
}

int count_in_tls(void) {
    static _Thread_local int count = 100;
    return ++count;
}

uint64_t secret_address(void) {
    return (uint64_t)secret;
}

int is_outside(uint64_t address, size_t size) {
    return sgx_is_outside_enclave((const void *)address, size);
}

void spin(void) {
    on_event("spinning");
    for (;;)
        __builtin_ia32_pause();
}

/* Sets the state to 1, and returns once it is 2. */
void spin_until(int *state) {
    __atomic_store_n(state, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(state, __ATOMIC_SEQ_CST) != 2)
        __builtin_ia32_pause();
}

void sleep_forever(void) {
    static sgx_thread_mutex_t lock = SGX_THREAD_MUTEX_INITIALIZER;
    static sgx_thread_cond_t never = SGX_THREAD_COND_INITIALIZER;
    on_event("sleeping");
    sgx_thread_mutex_lock(&lock);
    for (;;)
        sgx_thread_cond_wait(&never, &lock);
}

void report_self(sgx_report_t *report) {
    *report = *sgx_self_report();
}

sgx_status_t seal_key(uint8_t key[16]) {
    const sgx_key_request_t request = {.key_name = SGX_KEYSELECT_SEAL, .key_policy = SGX_KEYPOLICY_MRSIGNER};
    return sgx_get_key(&request, (sgx_key_128bit_t *)key);
}

static uint64_t leaf_by_syscall(uint64_t leaf, const void *first, const void *second, void *third) {
    uint64_t result = NSGX_LEAF_SYSCALL_BASE + leaf;
    __asm__ volatile("syscall" : "+a"(result) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return result;
}

int leaves_by_syscall(void) {
    sgx_target_info_t self;
    const sgx_report_data_t data = {{1, 2, 3}};
    sgx_report_t report;
    EXPECT(sgx_self_target(&self) == SGX_SUCCESS);
    EXPECT(leaf_by_syscall(NSGX_LEAF_EREPORT, &self, &data, &report) == NSGX_LEAF_OK);
    EXPECT(sgx_verify_report(&report) == SGX_SUCCESS && report.body.report_data.d[2] == 3);
    EXPECT(leaf_by_syscall(NSGX_LEAF_EREPORT, &self, &data, (void *)0x10000) == NSGX_LEAF_BAD_OPERAND);
    EXPECT(leaf_by_syscall(0xff, NULL, NULL, NULL) == NSGX_LEAF_BAD_OPERAND);
    return 0;
}

/* In bursts for itself and for another, so that the monitor both reuses and replaces a target's key. */
int check_reports(uint32_t first, uint32_t count) {
    sgx_target_info_t targets[2];
    EXPECT(sgx_self_target(&targets[0]) == SGX_SUCCESS);
    targets[1] = targets[0];
    targets[1].config_id[63] ^= 1;
    for (uint32_t number = first; number < first + count; number++) {
        const int is_foreign = number / 3 % 2;
        sgx_report_data_t data = {{0}};
        sgx_report_t report;
        memcpy(data.d + 60, &number, sizeof number);
        EXPECT(sgx_create_report(&targets[is_foreign], &data, &report) == SGX_SUCCESS);
        EXPECT(memcmp(&report.body.report_data, &data, sizeof data) == 0);
        EXPECT(sgx_verify_report(&report) == (is_foreign ? SGX_ERROR_MAC_MISMATCH : SGX_SUCCESS));
    }
    return 0;
}
