#include "where_u.h"

#include <sgx_urts.h>
#include <stdio.h>

void print(const char *text, int *number) {
    printf("%s %d\n", text, *number);
}

int main(void) {
    sgx_enclave_id_t enclave = 0;
    sgx_status_t status = sgx_create_enclave(NSGX_ENCLAVE_WHERE, 1, NULL, NULL, &enclave, NULL);
    if (status == SGX_SUCCESS)
        status = describe(enclave);
    if (status != SGX_SUCCESS)
        fprintf(stderr, "status 0x%04x\n", status);
    return status != SGX_SUCCESS;
}
