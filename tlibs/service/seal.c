/* Sealing, in Intel's format: AES-GCM with a zero IV, under a key that a random KEYID makes unique. */
#include "checks.h"
#include "key_policy.h"
#include "seal_hints.h"
#include "tlibs/crypto/secret.h"

#include <sgx_tseal.h>
#include <sgx_utils.h>

/* Intel's defaults: INITTED, DEBUG, and the bits that it reserves for features that matter to security. */
static const sgx_attributes_t default_attribute_mask = {.flags = 0xFF0000000000000BULL, .xfrm = 0};
static const sgx_misc_select_t default_misc_mask = 0xF0000000;

static const uint8_t zero_iv[SGX_SEAL_IV_SIZE];

uint32_t sgx_calc_sealed_data_size(uint32_t associated_size, uint32_t secret_size) {
    const uint64_t size = sizeof(sgx_sealed_data_t) + (uint64_t)associated_size + secret_size;
    return size > UINT32_MAX ? UINT32_MAX : (uint32_t)size;
}

uint32_t sgx_get_encrypt_txt_len(const sgx_sealed_data_t *blob) {
    return blob == NULL ? UINT32_MAX : blob->plain_text_offset;
}

uint32_t sgx_get_add_mac_txt_len(const sgx_sealed_data_t *blob) {
    if (blob == NULL || blob->plain_text_offset > blob->aes_data.payload_size)
        return UINT32_MAX;
    return blob->aes_data.payload_size - blob->plain_text_offset;
}

static uint16_t default_policy(void) {
    const bool has_kss = (sgx_self_report()->body.attributes.flags & SGX_FLAGS_KSS) != 0;
    return SGX_KEYPOLICY_MRSIGNER | (has_kss ? POLICY_KSS_IDS : 0);
}

/* Under any other request, a stranger's enclave or a debugged one could derive the key. */
static bool is_sealing_request(const sgx_key_request_t *request) {
    const uint64_t required = SGX_FLAGS_INITTED | SGX_FLAGS_DEBUG;
    return request->key_name == SGX_KEYSELECT_SEAL && (request->key_policy & ~POLICY_KNOWN) == 0 &&
           (request->key_policy & POLICY_IDENTITY) != 0 &&
           (request->attribute_mask.flags & required) == required;
}

/* Whether the request itself was refused, as opposed to its versions or the platform's root key. */
static bool is_refused_request(sgx_status_t status) {
    return status == SGX_ERROR_INVALID_PARAMETER || status == SGX_ERROR_INVALID_ATTRIBUTE ||
           status == SGX_ERROR_INVALID_KEYNAME;
}

static sgx_status_t seal(uint16_t key_policy, sgx_attributes_t attribute_mask, sgx_misc_select_t misc_mask,
                         uint32_t associated_size, const uint8_t *associated, uint32_t secret_size,
                         const uint8_t *secret, uint32_t blob_size, sgx_sealed_data_t *blob) {
    const sgx_report_body_t *self = &sgx_self_report()->body;
    sgx_key_request_t request = {
        .key_name = SGX_KEYSELECT_SEAL,
        .key_policy = key_policy,
        .isv_svn = self->isv_svn,
        .cpu_svn = self->cpu_svn,
        .attribute_mask = attribute_mask,
        .misc_mask = misc_mask,
        .config_svn = self->config_svn,
    };
    if (!is_sealing_request(&request) || blob_size == UINT32_MAX ||
        blob_size != sgx_calc_sealed_data_size(associated_size, secret_size) || !is_inside(blob, blob_size) ||
        (associated_size > 0 && !is_on_one_side(associated, associated_size)))
        return SGX_ERROR_INVALID_PARAMETER;

    sgx_key_128bit_t key;
    sgx_status_t status = sgx_read_rand(request.key_id.id, sizeof request.key_id.id);
    if (status == SGX_SUCCESS) {
        nsgx_add_seal_hints(&request);
        status = sgx_get_key(&request, &key);
    }
    if (status == SGX_SUCCESS) {
        /* The app could change associated data under us, so the copy is what gets authenticated. */
        uint8_t *payload = blob->aes_data.payload;
        if (associated_size > 0)
            memmove(payload + secret_size, associated, associated_size);
        memset(blob, 0, sizeof *blob);
        blob->key_request = request;
        blob->plain_text_offset = secret_size;
        blob->aes_data.payload_size = secret_size + associated_size;
        status =
            sgx_rijndael128GCM_encrypt(&key, secret, secret_size, payload, zero_iv, sizeof zero_iv,
                                       payload + secret_size, associated_size, &blob->aes_data.payload_tag);
    } else if (is_refused_request(status)) {
        nsgx_explain_seal_failure();
        status = SGX_ERROR_UNEXPECTED; /* as Intel's library */
    }
    if (status != SGX_SUCCESS)
        memset(blob, 0, blob_size);
    nsgx_wipe(key, sizeof key);
    return status;
}

sgx_status_t sgx_seal_data_ex(uint16_t key_policy, sgx_attributes_t attribute_mask,
                              sgx_misc_select_t misc_mask, uint32_t associated_size,
                              const uint8_t *associated, uint32_t secret_size, const uint8_t *secret,
                              uint32_t blob_size, sgx_sealed_data_t *blob) {
    if (secret_size == 0 || !is_inside(secret, secret_size))
        return SGX_ERROR_INVALID_PARAMETER;
    return seal(key_policy, attribute_mask, misc_mask, associated_size, associated, secret_size, secret,
                blob_size, blob);
}

sgx_status_t sgx_seal_data(uint32_t associated_size, const uint8_t *associated, uint32_t secret_size,
                           const uint8_t *secret, uint32_t blob_size, sgx_sealed_data_t *blob) {
    return sgx_seal_data_ex(default_policy(), default_attribute_mask, default_misc_mask, associated_size,
                            associated, secret_size, secret, blob_size, blob);
}

sgx_status_t sgx_mac_aadata_ex(uint16_t key_policy, sgx_attributes_t attribute_mask,
                               sgx_misc_select_t misc_mask, uint32_t associated_size,
                               const uint8_t *associated, uint32_t blob_size, sgx_sealed_data_t *blob) {
    if (associated_size == 0)
        return SGX_ERROR_INVALID_PARAMETER;
    return seal(key_policy, attribute_mask, misc_mask, associated_size, associated, 0, NULL, blob_size, blob);
}

sgx_status_t sgx_mac_aadata(uint32_t associated_size, const uint8_t *associated, uint32_t blob_size,
                            sgx_sealed_data_t *blob) {
    return sgx_mac_aadata_ex(default_policy(), default_attribute_mask, default_misc_mask, associated_size,
                             associated, blob_size, blob);
}

typedef struct {
    uint32_t secret;
    uint32_t associated;
} part_sizes;

static sgx_status_t read_sizes(const sgx_sealed_data_t *blob, part_sizes *sizes) {
    if (!is_inside(blob, sizeof *blob))
        return SGX_ERROR_INVALID_PARAMETER;
    *sizes = (part_sizes){sgx_get_encrypt_txt_len(blob), sgx_get_add_mac_txt_len(blob)};
    const uint32_t blob_size = sgx_calc_sealed_data_size(sizes->associated, sizes->secret);
    if (blob_size == UINT32_MAX) {
        nsgx_explain_unseal_failure(NULL, SGX_ERROR_MAC_MISMATCH);
        return SGX_ERROR_MAC_MISMATCH;
    }
    return is_inside(blob, blob_size) ? SGX_SUCCESS : SGX_ERROR_INVALID_PARAMETER;
}

static bool has_room_for_associated(const uint8_t *associated, const uint32_t *room_given, uint32_t needed) {
    if (room_given == NULL)
        return needed == 0;
    if (!is_on_one_side(room_given, sizeof *room_given))
        return false;
    const uint32_t room = *(const volatile uint32_t *)room_given;
    return needed == 0 || (room >= needed && is_on_one_side(associated, room));
}

static sgx_status_t unseal(const sgx_sealed_data_t *blob, part_sizes sizes, uint8_t *associated,
                           uint32_t *associated_size, uint8_t *secret) {
    if (!has_room_for_associated(associated, associated_size, sizes.associated))
        return SGX_ERROR_INVALID_PARAMETER;
    __builtin_ia32_lfence(); /* the sizes came from outside: no speculating past their checks */

    const uint8_t *payload = blob->aes_data.payload;
    sgx_key_128bit_t key;
    sgx_status_t status = SGX_ERROR_INVALID_PARAMETER;
    if (is_sealing_request(&blob->key_request))
        status = sgx_get_key(&blob->key_request, &key);
    if (status == SGX_SUCCESS)
        status =
            sgx_rijndael128GCM_decrypt(&key, payload, sizes.secret, secret, zero_iv, sizeof zero_iv,
                                       payload + sizes.secret, sizes.associated, &blob->aes_data.payload_tag);
    nsgx_wipe(key, sizeof key);

    if (status != SGX_SUCCESS) {
        nsgx_explain_unseal_failure(is_sealing_request(&blob->key_request) ? &blob->key_request : NULL,
                                    status);
        if (sizes.secret > 0)
            memset(secret, 0, sizes.secret);
        if (sizes.associated > 0)
            memset(associated, 0, sizes.associated);
        return is_refused_request(status) ? SGX_ERROR_MAC_MISMATCH : status;
    }
    if (sizes.associated > 0)
        memmove(associated, payload + sizes.secret, sizes.associated);
    if (associated_size != NULL)
        *associated_size = sizes.associated;
    return SGX_SUCCESS;
}

sgx_status_t sgx_unseal_data(const sgx_sealed_data_t *blob, uint8_t *associated, uint32_t *associated_size,
                             uint8_t *secret, uint32_t *secret_size) {
    part_sizes sizes;
    sgx_status_t status = read_sizes(blob, &sizes);
    if (status != SGX_SUCCESS)
        return status;
    if (sizes.secret == 0 || !is_inside(secret_size, sizeof *secret_size) || *secret_size < sizes.secret ||
        !is_inside(secret, *secret_size))
        return SGX_ERROR_INVALID_PARAMETER;
    status = unseal(blob, sizes, associated, associated_size, secret);
    if (status == SGX_SUCCESS)
        *secret_size = sizes.secret;
    return status;
}

sgx_status_t sgx_unmac_aadata(const sgx_sealed_data_t *blob, uint8_t *associated, uint32_t *associated_size) {
    part_sizes sizes;
    const sgx_status_t status = read_sizes(blob, &sizes);
    if (status != SGX_SUCCESS)
        return status;
    if (sizes.secret != 0 || sizes.associated == 0)
        return SGX_ERROR_MAC_MISMATCH;
    return unseal(blob, sizes, associated, associated_size, NULL);
}
