#include "hello_t.h"

#include <sgx_trts.h>
#include <stdio.h>

static unsigned char secret[16];

void greet(const char *name) {
    char line[128];
    snprintf(line, sizeof line, "Hello, %s, from inside the enclave.", name);
    print(line);
}

uint64_t locate_secret(void) {
    return sgx_read_rand(secret, sizeof secret) == SGX_SUCCESS ? (uint64_t)secret : 0;
}
