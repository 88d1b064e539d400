/* How the app's libraries answer a request for a service that only Intel can give. */
#pragma once

#include <sgx_error.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline sgx_status_t refuse(atomic_flag *explained, const char *function, const char *reason) {
    const char *logging = getenv("NSGX_LOG");
    if (!(logging && strcmp(logging, "0") == 0) && !atomic_flag_test_and_set(explained))
        fprintf(stderr, "nsgx: %s: %s\n", function, reason);
    return SGX_ERROR_SERVICE_UNAVAILABLE;
}

/* Returns from the function. Each explains itself once, because programs retry in loops. */
#define REFUSE(reason)                                                                                       \
    do {                                                                                                     \
        static atomic_flag explained = ATOMIC_FLAG_INIT;                                                     \
        return refuse(&explained, __func__, reason);                                                         \
    } while (0)
