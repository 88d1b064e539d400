/* An enclave that only seals, to hold its size and heap to their limits. */
#include "sealing_only_t.h"

#include <sgx_tseal.h>

#include <string.h>

sgx_status_t seal_and_unseal(uint32_t size) {
    const uint32_t blob_size = sgx_calc_sealed_data_size(0, size);
    uint8_t *secret = malloc(size);
    sgx_sealed_data_t *blob = malloc(blob_size);
    sgx_status_t status = SGX_ERROR_OUT_OF_MEMORY;
    if (secret != NULL && blob != NULL)
        status = sgx_seal_data(0, NULL, size, memset(secret, 0x5a, size), blob_size, blob);
    if (status == SGX_SUCCESS)
        status = sgx_unseal_data(blob, NULL, NULL, memset(secret, 0, size), &size);
    if (status == SGX_SUCCESS && (secret[0] != 0x5a || secret[size - 1] != 0x5a))
        status = SGX_ERROR_UNEXPECTED;
    free(secret);
    free(blob);
    return status;
}
