#include "calls_t.h"

#include <sgx_trts_exception.h>
#include <stdlib.h>

static uint64_t now(void) {
    unsigned cpu;
    return __builtin_ia32_rdtscp(&cpu);
}

void empty_ecall(void) {}

void touch(uint8_t *bytes, size_t size) {
    bytes[size - 1]++;
}

void time_ocalls(double *cycles, size_t count) {
    for (size_t index = 0; index < count; index++) {
        const uint64_t start = now();
        if (empty_ocall() != SGX_SUCCESS)
            abort();
        cycles[index] = (double)(now() - start);
    }
}

static int skip_instruction(sgx_exception_info_t *info) {
    info->cpu_context.rip += 2;
    return EXCEPTION_CONTINUE_EXECUTION;
}

void time_faults(double *cycles, size_t count) {
    void *handle = sgx_register_exception_handler(1, skip_instruction);
    for (size_t index = 0; index < count; index++) {
        const uint64_t start = now();
        __asm__ volatile("ud2");
        cycles[index] = (double)(now() - start);
    }
    sgx_unregister_exception_handler(handle);
}
