#include "vault_t.h"

#include <sgx_tseal.h>

static uint64_t runs;

size_t blob_size(void) {
    return sgx_calc_sealed_data_size(0, sizeof runs);
}

sgx_status_t restore(const uint8_t *bytes, size_t size) {
    /* The blob comes from the app, so the sizes that it claims are checked against what really arrived. */
    const sgx_sealed_data_t *blob = (const sgx_sealed_data_t *)bytes;
    if (blob == NULL || size != blob_size() || sgx_get_encrypt_txt_len(blob) != sizeof runs ||
        sgx_get_add_mac_txt_len(blob) != 0)
        return SGX_ERROR_INVALID_PARAMETER;
    uint32_t room = sizeof runs;
    return sgx_unseal_data(blob, NULL, NULL, (uint8_t *)&runs, &room);
}

uint64_t count_run(void) {
    return ++runs;
}

/* Any build of this product with the same signer and no lower version can open the blob. Sealing does not
 * stop the app from offering an older blob. */
sgx_status_t save(uint8_t *blob, size_t size) {
    if (size != blob_size())
        return SGX_ERROR_INVALID_PARAMETER;
    return sgx_seal_data(0, NULL, sizeof runs, (const uint8_t *)&runs, (uint32_t)size,
                         (sgx_sealed_data_t *)blob);
}
