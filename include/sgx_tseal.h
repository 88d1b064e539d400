/* Sealing: encrypting data so that only this enclave, or its signer's enclaves, can read it on this
 * machine (libsgx_tservice). Blobs and secrets must lie inside the enclave; associated data, which is
 * authenticated but stays readable, may lie wholly outside. */
#ifndef _SGX_TSEAL_H_
#define _SGX_TSEAL_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_attributes.h"
#include "sgx_defs.h"
#include "sgx_error.h"
#include "sgx_key.h"
#include "sgx_tcrypto.h"

#define SGX_SEAL_IV_SIZE 12
#define SGX_SEAL_TAG_SIZE SGX_AESGCM_MAC_SIZE

/* The payload is the encrypted secret, then the associated data. */
typedef struct _aes_gcm_data_t {
    uint32_t payload_size;
    uint8_t reserved[12];
    uint8_t payload_tag[SGX_SEAL_TAG_SIZE];
    __extension__ uint8_t payload[];
} sgx_aes_gcm_data_t;

typedef struct _sealed_data_t {
    sgx_key_request_t key_request;
    uint32_t plain_text_offset; /* the size of the secret */
    uint8_t reserved[12];
    __extension__ sgx_aes_gcm_data_t aes_data;
} sgx_sealed_data_t;

NSGX_BEGIN_C

/* The size of a blob, and of its two parts. Each gives UINT32_MAX for impossible input. */
uint32_t sgx_calc_sealed_data_size(uint32_t associated_size, uint32_t secret_size);
uint32_t sgx_get_add_mac_txt_len(const sgx_sealed_data_t *blob);
uint32_t sgx_get_encrypt_txt_len(const sgx_sealed_data_t *blob);

/* Seals a non-empty secret to the signer, the product and this or any later version; under KSS, also to
 * the family, extended product and configuration. `blob_size` must be exactly the calculated one. */
sgx_status_t sgx_seal_data(uint32_t associated_size, const uint8_t *associated, uint32_t secret_size,
                           const uint8_t *secret, uint32_t blob_size, sgx_sealed_data_t *blob);

/* As above, under a policy that has MRENCLAVE or MRSIGNER. The mask must include INITTED and DEBUG. */
sgx_status_t sgx_seal_data_ex(uint16_t key_policy, sgx_attributes_t attribute_mask,
                              sgx_misc_select_t misc_mask, uint32_t associated_size,
                              const uint8_t *associated, uint32_t secret_size, const uint8_t *secret,
                              uint32_t blob_size, sgx_sealed_data_t *blob);

/* The two sizes bring the room and return the size used. A blob from a later version gives
 * SGX_ERROR_INVALID_ISVSVN; a changed one, or another enclave's, SGX_ERROR_MAC_MISMATCH. The caller
 * checks that the sizes that the blob claims fit the buffer that holds it. */
sgx_status_t sgx_unseal_data(const sgx_sealed_data_t *blob, uint8_t *associated, uint32_t *associated_size,
                             uint8_t *secret, uint32_t *secret_size);

/* The same three, for a blob with non-empty associated data and no secret. */
sgx_status_t sgx_mac_aadata(uint32_t associated_size, const uint8_t *associated, uint32_t blob_size,
                            sgx_sealed_data_t *blob);
sgx_status_t sgx_mac_aadata_ex(uint16_t key_policy, sgx_attributes_t attribute_mask,
                               sgx_misc_select_t misc_mask, uint32_t associated_size,
                               const uint8_t *associated, uint32_t blob_size, sgx_sealed_data_t *blob);
sgx_status_t sgx_unmac_aadata(const sgx_sealed_data_t *blob, uint8_t *associated, uint32_t *associated_size);

NSGX_END_C

#endif
