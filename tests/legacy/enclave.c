/* It has the includes of an old program: sgx_tae_service.h must come with sgx_tkey_exchange.h. */
#include "legacy_t.h"

#include <sgx_status.h>
#include <sgx_tkey_exchange.h>

#include <string.h>

/* Key derivation 7: the secret's bytes from offsets 0, 4, 8 and 12. */
static sgx_status_t derive_by_slicing(const sgx_ec256_dh_shared_t *secret, uint16_t kdf_id,
                                      sgx_ec_key_128bit_t *smk, sgx_ec_key_128bit_t *sk,
                                      sgx_ec_key_128bit_t *mk, sgx_ec_key_128bit_t *vk) {
    sgx_ec_key_128bit_t *keys[] = {smk, sk, mk, vk};
    for (size_t i = 0; i < 4; i++)
        memcpy(keys[i], secret->s + 4 * i, sizeof *keys[i]);
    return kdf_id == 7 ? SGX_SUCCESS : SGX_ERROR_KDF_MISMATCH;
}

sgx_status_t start_exchange(const sgx_ec256_public_t *provider, int own_derivation,
                            sgx_ra_context_t *context) {
    if (own_derivation)
        return sgx_ra_init_ex(provider, 0, derive_by_slicing, context);
    return sgx_ra_init(provider, 1, context);
}

sgx_status_t reveal_key(sgx_ra_context_t context, int type, uint8_t key[16]) {
    return sgx_ra_get_keys(context, (sgx_ra_key_type_t)type, (sgx_ra_key_128_t *)key);
}

sgx_status_t copy_key_to_app(sgx_ra_context_t context, uint8_t *key) {
    return reveal_key(context, SGX_RA_KEY_SK, key);
}

sgx_status_t end_exchange(sgx_ra_context_t context) {
    return sgx_ra_close(context);
}

void ask_for_platform_services(sgx_status_t statuses[14]) {
    sgx_ps_sec_prop_desc_ex_t properties;
    sgx_time_t seconds;
    sgx_time_source_nonce_t source;
    const sgx_attributes_t mask = {0, 0};
    sgx_mc_uuid_t counter = {{0}, {0}};
    uint32_t value;
    uint8_t message[8] = {0};

    *statuses++ = sgx_create_pse_session();
    *statuses++ = sgx_close_pse_session();
    *statuses++ = sgx_get_ps_sec_prop(&properties.ps_sec_prop_desc);
    *statuses++ = sgx_get_ps_sec_prop_ex(&properties);
    *statuses++ = sgx_get_trusted_time(&seconds, &source);
    *statuses++ = sgx_create_monotonic_counter(&counter, &value);
    *statuses++ = sgx_create_monotonic_counter_ex(SGX_MC_POLICY_SIGNER, &mask, &counter, &value);
    *statuses++ = sgx_read_monotonic_counter(&counter, &value);
    *statuses++ = sgx_increment_monotonic_counter(&counter, &value);
    *statuses++ = sgx_destroy_monotonic_counter(&counter);

    create_session_ocall(statuses++, &value, message, sizeof message, 0);
    exchange_report_ocall(statuses++, 0, message, sizeof message, message, sizeof message, 0);
    close_session_ocall(statuses++, 0, 0);
    invoke_service_ocall(statuses++, message, sizeof message, message, sizeof message, 0);
}
