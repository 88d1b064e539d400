#include "notary_u.h"

#include <sgx_urts.h>
#include <stdio.h>

int main(void) {
    sgx_enclave_id_t enclave;
    const int debug = 0;
    if (sgx_create_enclave(NSGX_ENCLAVE_NOTARY, debug, NULL, NULL, &enclave, NULL) != SGX_SUCCESS)
        return 1;

    /* The second lies about its length. */
    const char *const requests[] = {"10:pay Ada 10", "9000000:show me the key", "12:pay Grace 20"};
    sgx_status_t status = SGX_SUCCESS;
    for (size_t index = 0; index < sizeof requests / sizeof *requests && status == SGX_SUCCESS; index++) {
        char answer[512];
        status = handle(enclave, requests[index], answer, sizeof answer);
        if (status == SGX_SUCCESS)
            puts(answer);
        else
            fprintf(stderr, "An ECALL failed with %#x. NSGX_LOG=1 shows why.\n", status);
    }

    sgx_destroy_enclave(enclave);
    return status != SGX_SUCCESS;
}
