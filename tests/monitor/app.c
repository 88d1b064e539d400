/* An app for tests that need a program. It exits without destroying its enclave. */
#include "tenant_u.h"

#include <nsgx_urts.h>
#include <stdio.h>

void on_wait(void) {}

int twice(int number) {
    return 2 * number;
}

int main(int argc, char **argv) {
    sgx_enclave_id_t enclave = 0;
    nsgx_enclave_info_t info;
    sgx_status_t sealed = SGX_ERROR_UNEXPECTED;
    uint8_t blob[1024];
    int number = 0;
    if (argc != 2 || sgx_create_enclave(argv[1], 0, NULL, NULL, &enclave, NULL) ||
        nsgx_get_enclave_info(enclave, &info) || seal(enclave, &sealed, 42, blob) ||
        unseal(enclave, &number, blob))
        return 1;
    printf("level %d unsealed %d\n", info.level, number);
    return 0;
}
