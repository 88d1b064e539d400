#include "vault_u.h"

#include <sgx_uae_service.h>
#include <sgx_urts.h>
#include <stdio.h>
#include <string.h>

void print(const char *text) {
    fputs(text, stdout);
}

static int fail(const char *step, sgx_status_t status) {
    fprintf(stderr, "%s: 0x%04x\n", step, status);
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 2)
        return fail("usage: app WORD", SGX_ERROR_INVALID_PARAMETER);

    // As if read from a file that another machine wrote.
    sgx_launch_token_t token;
    memset(token, 0xa5, sizeof token);
    int token_updated = -1;
    sgx_enclave_id_t vault = 0;
    sgx_status_t status =
        sgx_create_enclave("vault.signed.so", SGX_DEBUG_FLAG, &token, &token_updated, &vault, NULL);
    if (status != SGX_SUCCESS)
        return fail("creation", status);
    printf("token updated: %d\n", token_updated);

    sgx_status_t sealing = SGX_ERROR_UNEXPECTED;
    status = seal_and_open(vault, &sealing, argv[1]);
    if (status != SGX_SUCCESS || sealing != SGX_SUCCESS)
        return fail("sealing", status != SGX_SUCCESS ? status : sealing);
    status = use_containers(vault, argv[1]);
    if (status != SGX_SUCCESS)
        return fail("containers", status);
    status = sgx_destroy_enclave(vault);
    return status == SGX_SUCCESS ? 0 : fail("destruction", status);
}
