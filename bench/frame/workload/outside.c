#include WORKLOAD_PROXIES
#include "workload.h"

#include <stdio.h>
#include <unistd.h>

const char workload_enclave[] = WORKLOAD_ENCLAVE;

int workload_step_in(uint64_t enclave, uint64_t *digest, size_t index, size_t size, uint64_t seed) {
    return take_step(enclave, digest, index, size, seed);
}

void report_failure(const char *what) {
    fprintf(stderr, "in the enclave, a check failed: %s\n", what);
}

void workload_fail(const char *what) {
    fprintf(stderr, "natively, a check failed: %s\n", what);
    _exit(1);
}
