#include "hello_u.h"

#include <errno.h>
#include <sgx_urts.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void print(const char *line) {
    puts(line);
}

/* Has the kernel do the reading, so that a refusal is an error and not a crash. */
static void try_to_read(uint64_t address) {
    int ends[2];
    if (pipe(ends) != 0)
        perror("pipe");
    else if (write(ends[1], (const void *)address, 16) < 0)
        printf("The app cannot read the enclave's secret at %#lx: %s.\n", address, strerror(errno));
    else
        printf("The app CAN read the enclave's secret at %#lx: this enclave is not isolated.\n", address);
}

int main(int argc, char **argv) {
    sgx_enclave_id_t enclave;
    const int debug = 0;
    if (sgx_create_enclave(NSGX_ENCLAVE_HELLO_ENCLAVE, debug, NULL, NULL, &enclave, NULL) != SGX_SUCCESS)
        return 1;

    uint64_t address = 0;
    sgx_status_t status = greet(enclave, argc > 1 ? argv[1] : "world");
    if (status == SGX_SUCCESS)
        status = locate_secret(enclave, &address);
    if (status == SGX_SUCCESS)
        try_to_read(address);
    else
        fprintf(stderr, "An ECALL failed with %#x. NSGX_LOG=1 shows why.\n", status);

    sgx_destroy_enclave(enclave);
    return status != SGX_SUCCESS;
}
