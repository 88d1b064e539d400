#include "hot_bench_t.h"

void ordinary_ecall(void) {}

void hot_ecall(void) {}

static sgx_status_t make_one(int kind, uint64_t *sum) {
    switch (kind) {
    case ORDINARY_SUM:
        return ordinary_sum(sum, *sum, 1);
    case HOT_SUM:
        return hot_sum(sum, *sum, 1);
    default:
        ++*sum;
        return kind == ORDINARY ? ordinary_ocall()
               : kind == HOT    ? hot_ocall()
               : kind == POSTED ? posted_ocall()
                                : posted_line("one short line for the log");
    }
}

/* Returns how many succeeded. */
uint64_t make_ocalls(int kind, uint64_t count) {
    uint64_t sum = 0;
    for (uint64_t call = 0; call < count; call++)
        if (make_one(kind, &sum) != SGX_SUCCESS)
            return 0;
    return sum;
}

/* The same, timing each as the floor is timed. */
uint64_t time_ocalls(int kind, double *cycles, uint64_t count) {
    uint64_t sum = 0;
    for (uint64_t call = 0; call < count; call++) {
        unsigned cpu = 0;
        const uint64_t start = __builtin_ia32_rdtscp(&cpu);
        if (make_one(kind, &sum) != SGX_SUCCESS)
            return 0;
        cycles[call] = (double)(__builtin_ia32_rdtscp(&cpu) - start);
    }
    return sum;
}
