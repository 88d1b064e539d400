#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

static _Atomic int failures;

void report_failure(const char *file, int line, const char *condition) {
    printf("%s:%d: expected %s\n", file, line, condition);
    failures++;
}

sgx_enclave_id_t create(const char *path) {
    sgx_enclave_id_t enclave = 0;
    if (sgx_create_enclave(path, 0, NULL, NULL, &enclave, NULL) != SGX_SUCCESS)
        exit(1);
    return enclave;
}

void run(const char *name, void (*test)(void)) {
    const int before = failures;
    test();
    printf("%s %s\n", failures == before ? "passed" : "FAILED", name);
    fflush(stdout);
}

int exit_status(void) {
    return failures != 0;
}
