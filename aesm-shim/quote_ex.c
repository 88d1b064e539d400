/* libsgx_quote_ex. */
#include "abi/quote.h"

#include <sgx_ql_quote.h>
#include <sgx_uae_quote_ex.h>
#include <stdbool.h>
#include <string.h>

/* The signer of Intel's quoting enclave. Gramine and Intel's DCAP library have its name built in. */
static const uint8_t intel_signer[SGX_HASH_SIZE] = {
    0x8c, 0x4f, 0x57, 0x75, 0xd7, 0x96, 0x50, 0x3e, 0x96, 0x13, 0x7f, 0x77, 0xc6, 0x8a, 0x82, 0x9a,
    0x00, 0x56, 0xac, 0x8d, 0xed, 0x70, 0x14, 0x0b, 0x08, 0x1b, 0x09, 0x44, 0x90, 0xc5, 0x7b, 0xff,
};

static const sgx_att_key_id_ext_t own_name = {
    .base = {.mrsigner_length = SGX_HASH_SIZE,
             .mrsigner = NSGX_MONITOR_MRSIGNER,
             .prod_id = NSGX_MONITOR_PRODUCT,
             .algorithm_id = SGX_QL_ALG_ECDSA_P256},
};

static bool names_our_key(const void *key) {
    const sgx_ql_att_key_id_t *name = key != NULL ? key : &own_name.base;
    return name->algorithm_id == SGX_QL_ALG_ECDSA_P256 && name->mrsigner_length == SGX_HASH_SIZE &&
           (memcmp(name->mrsigner, own_name.base.mrsigner, SGX_HASH_SIZE) == 0 ||
            memcmp(name->mrsigner, intel_signer, SGX_HASH_SIZE) == 0);
}

sgx_status_t sgx_get_supported_att_key_id_num(uint32_t *count) {
    if (count == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    *count = 1;
    return SGX_SUCCESS;
}

sgx_status_t sgx_get_supported_att_key_ids(sgx_att_key_id_ext_t *keys, uint32_t count) {
    if (keys == NULL || count == 0)
        return SGX_ERROR_INVALID_PARAMETER;
    keys[0] = own_name;
    return SGX_SUCCESS;
}

sgx_status_t sgx_select_att_key_id(const uint8_t *list, uint32_t list_size, sgx_att_key_id_t *key) {
    if (key == NULL || (list == NULL && list_size != 0))
        return SGX_ERROR_INVALID_PARAMETER;
    if (list_size == 0) {
        memcpy(key, &own_name, sizeof *key);
        return SGX_SUCCESS;
    }
    const sgx_ql_att_key_id_list_t *names = (const void *)list;
    if (list_size < sizeof *names || names->header.num_att_ids > (list_size - sizeof *names) / sizeof *key)
        return SGX_ERROR_INVALID_PARAMETER;
    for (uint32_t index = 0; index < names->header.num_att_ids; index++) {
        if (names_our_key(&names->ext_id_list[index])) {
            memcpy(key, &names->ext_id_list[index], sizeof *key);
            return SGX_SUCCESS;
        }
    }
    return SGX_ERROR_UNSUPPORTED_ATT_KEY_ID;
}

sgx_status_t sgx_init_quote_ex(const sgx_att_key_id_t *key, sgx_target_info_t *target, size_t *hash_size,
                               uint8_t *hash) {
    if (hash_size == NULL || (hash != NULL && *hash_size < NSGX_QUOTE_KEY_HASH_SIZE))
        return SGX_ERROR_INVALID_PARAMETER;
    if (!names_our_key(key))
        return SGX_ERROR_UNSUPPORTED_ATT_KEY_ID;
    *hash_size = NSGX_QUOTE_KEY_HASH_SIZE;
    return nsgx_get_quote_target(target, hash);
}

sgx_status_t sgx_get_quote_size_ex(const sgx_att_key_id_t *key, uint32_t *size) {
    if (size == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    if (!names_our_key(key))
        return SGX_ERROR_UNSUPPORTED_ATT_KEY_ID;
    *size = NSGX_QUOTE_SIZE;
    return SGX_SUCCESS;
}

sgx_status_t sgx_get_quote_ex(const sgx_report_t *report, const sgx_att_key_id_t *key,
                              sgx_qe_report_info_t *report_info, uint8_t *quote, uint32_t size) {
    if (!names_our_key(key))
        return SGX_ERROR_UNSUPPORTED_ATT_KEY_ID;
    return nsgx_get_quote(report, NULL, report_info, quote, size);
}
