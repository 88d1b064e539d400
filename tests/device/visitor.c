/* visitor [call-linux | fault | load FILE]: an app for the stand-in to watch. */
#include "visit_u.h"

#include <nsgx_urts.h>
#include <pthread.h>
#include <sgx_urts.h>
#include <stdio.h>
#include <string.h>

enum {
    THREAD_COUNT = 4
};

static sgx_enclave_id_t enclave;

int twice(int number) {
    return 2 * number;
}

static void *visit(void *rounding) {
    int line = -1;
    const sgx_status_t status = keeps_state(enclave, &line, (unsigned)(uintptr_t)rounding);
    if (status != SGX_SUCCESS || line != 0)
        fprintf(stderr, "status %#x, line %d\n", status, line);
    return (void *)(intptr_t)line;
}

int main(int argc, char **argv) {
    const char *task = argc > 1 ? argv[1] : "";
    const sgx_status_t status =
        sgx_create_enclave(argc > 2 ? argv[2] : NSGX_ENCLAVE_VISITED, 0, NULL, NULL, &enclave, NULL);
    if (status != SGX_SUCCESS) {
        fprintf(stderr, "creation gave %#x\n", status);
        return 1;
    }
    if (strcmp(task, "call-linux") == 0)
        call_linux(enclave);
    if (strcmp(task, "fault") == 0)
        fault(enclave);

    pthread_t threads[THREAD_COUNT];
    int failed = 0;
    for (uintptr_t index = 0; index < THREAD_COUNT; index++)
        if (pthread_create(&threads[index], NULL, visit, (void *)index) != 0)
            return 1;
    for (int index = 0; index < THREAD_COUNT; index++) {
        void *line = NULL;
        failed |= pthread_join(threads[index], &line) != 0 || line != NULL;
    }
    nsgx_enclave_info_t info;
    failed |= nsgx_get_enclave_info(enclave, &info) != SGX_SUCCESS || info.level != NSGX_LEVEL_NONE;
    return sgx_destroy_enclave(enclave) != SGX_SUCCESS || failed;
}
