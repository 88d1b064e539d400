// C++03 over the C headers only.
#include "vault_t.h"

#include <sgx_tseal.h>
#include <stdio.h>
#include <string.h>

void printf(const char *format, ...) {
    char text[BUFSIZ];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print(text);
}

sgx_status_t seal_and_open(const char *secret) {
    const uint32_t secret_size = static_cast<uint32_t>(strlen(secret) + 1);
    const uint32_t blob_size = sgx_calc_sealed_data_size(0, secret_size);
    uint8_t *bytes = new uint8_t[blob_size];
    sgx_sealed_data_t *blob = reinterpret_cast<sgx_sealed_data_t *>(bytes);
    uint8_t opened[64];
    uint32_t opened_size = sizeof opened;

    sgx_status_t status =
        sgx_seal_data(0, NULL, secret_size, reinterpret_cast<const uint8_t *>(secret), blob_size, blob);
    if (status == SGX_SUCCESS)
        status = sgx_unseal_data(blob, NULL, NULL, opened, &opened_size);
    if (status == SGX_SUCCESS)
        printf("opened %s\n", opened);
    delete[] bytes;
    return status;
}
