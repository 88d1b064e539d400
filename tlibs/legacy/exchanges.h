/* The key exchanges that an enclave has under way. The app names one by number, from any thread, and may
 * close it meanwhile. So a step works on a copy, which is stored only if no other step came between. */
#pragma once

#include <sgx_tkey_exchange.h>

enum stage {
    STARTED,
    HAS_OWN_KEY,
    HAS_SHARED_KEYS,
};

struct exchange {
    enum stage stage;
    sgx_ec256_public_t provider;
    sgx_ra_derive_secret_keys_t derive;

    /* From HAS_OWN_KEY. The private half is wiped once it has been used. */
    sgx_ec256_private_t a;
    sgx_ec256_public_t g_a;

    /* From HAS_SHARED_KEYS. */
    sgx_ec_key_128bit_t smk, sk, mk;
    sgx_quote_nonce_t nonce;
    sgx_target_info_t quoting_enclave;
};

/* sgx_ra_close removes one. */
sgx_status_t nsgx_exchange_add(const struct exchange *exchange, sgx_ra_context_t *context);

/* These give SGX_ERROR_INVALID_PARAMETER if there is no such exchange, and SGX_ERROR_INVALID_STATE unless it
 * is at `stage`. */
sgx_status_t nsgx_exchange_load(sgx_ra_context_t context, enum stage stage, struct exchange *copy);
sgx_status_t nsgx_exchange_store(sgx_ra_context_t context, enum stage stage, const struct exchange *copy);
