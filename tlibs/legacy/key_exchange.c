/* The enclave's steps in the SIGMA exchange that sgx_key_exchange.h describes. */
#include "sgx_tkey_exchange_t.h"
#include "tlibs/crypto/secret.h"
#include "tlibs/legacy/exchanges.h"
#include "tlibs/service/checks.h"
#include "tlibs/service/session_key.h"

#include <sgx_lfence.h>
#include <sgx_trts.h>
#include <sgx_utils.h>

enum {
    STANDARD_KDF = 1
};

static sgx_status_t derive_standard_keys(const sgx_ec256_dh_shared_t *secret, uint16_t kdf_id,
                                         sgx_ec_key_128bit_t *smk, sgx_ec_key_128bit_t *sk,
                                         sgx_ec_key_128bit_t *mk, sgx_ec_key_128bit_t *vk) {
    if (kdf_id != STANDARD_KDF)
        return SGX_ERROR_KDF_MISMATCH;
    nsgx_derive_session_key(secret, "SMK", smk);
    nsgx_derive_session_key(secret, "SK", sk);
    nsgx_derive_session_key(secret, "MK", mk);
    nsgx_derive_session_key(secret, "VK", vk);
    return SGX_SUCCESS;
}

sgx_status_t sgx_ra_init_ex(const sgx_ec256_public_t *provider, int use_pse,
                            sgx_ra_derive_secret_keys_t derive, sgx_ra_context_t *context) {
    (void)use_pse;
    if (!is_inside(provider, sizeof *provider) || !context || (derive && !is_inside((const void *)derive, 1)))
        return SGX_ERROR_INVALID_PARAMETER;
    const struct exchange exchange = {
        .stage = STARTED, .provider = *provider, .derive = derive ? derive : derive_standard_keys};

    sgx_ecc_state_handle_t curve;
    sgx_status_t status = sgx_ecc256_open_context(&curve);
    if (status != SGX_SUCCESS)
        return status;
    int valid = 0;
    status = sgx_ecc256_check_point(&exchange.provider, curve, &valid);
    sgx_ecc256_close_context(curve);
    if (status != SGX_SUCCESS)
        return status;
    return valid ? nsgx_exchange_add(&exchange, context) : SGX_ERROR_INVALID_PARAMETER;
}

sgx_status_t sgx_ra_init(const sgx_ec256_public_t *provider, int use_pse, sgx_ra_context_t *context) {
    return sgx_ra_init_ex(provider, use_pse, NULL, context);
}

sgx_status_t sgx_ra_get_keys(sgx_ra_context_t context, sgx_ra_key_type_t type, sgx_ra_key_128_t *key) {
    if (!is_inside(key, sizeof *key) || (type != SGX_RA_KEY_SK && type != SGX_RA_KEY_MK))
        return SGX_ERROR_INVALID_PARAMETER;
    struct exchange exchange;
    sgx_status_t status = nsgx_exchange_load(context, HAS_SHARED_KEYS, &exchange);
    if (status == SGX_SUCCESS)
        memcpy(*key, type == SGX_RA_KEY_SK ? exchange.sk : exchange.mk, sizeof *key);
    nsgx_wipe(&exchange, sizeof exchange);
    return status;
}

/* ---- Message 1 ---- */

static sgx_status_t make_own_key(struct exchange *exchange) {
    sgx_ecc_state_handle_t curve;
    sgx_status_t status = sgx_ecc256_open_context(&curve);
    if (status != SGX_SUCCESS)
        return status;
    status = sgx_ecc256_create_key_pair(&exchange->a, &exchange->g_a, curve);
    sgx_ecc256_close_context(curve);
    exchange->stage = HAS_OWN_KEY;
    return status;
}

sgx_status_t sgx_ra_get_ga(sgx_ra_context_t context, sgx_ec256_public_t *g_a) {
    if (!g_a)
        return SGX_ERROR_INVALID_PARAMETER;
    struct exchange exchange;
    sgx_status_t status = nsgx_exchange_load(context, STARTED, &exchange);
    if (status == SGX_SUCCESS)
        status = make_own_key(&exchange);
    if (status == SGX_SUCCESS)
        status = nsgx_exchange_store(context, STARTED, &exchange);
    if (status == SGX_SUCCESS)
        *g_a = exchange.g_a;
    nsgx_wipe(&exchange, sizeof exchange);
    return status;
}

/* ---- Message 2 ---- */

/* The private key meets no point that the provider has not signed. */
static sgx_status_t agree(const struct exchange *exchange, const sgx_ra_msg2_t *message,
                          sgx_ec256_dh_shared_t *secret) {
    sgx_ecc_state_handle_t curve;
    sgx_status_t status = sgx_ecc256_open_context(&curve);
    if (status != SGX_SUCCESS)
        return status;
    const sgx_ec256_public_t points[] = {message->g_b, exchange->g_a};
    uint8_t verdict = SGX_EC_INVALID_SIGNATURE;
    status = sgx_ecdsa_verify((const uint8_t *)points, sizeof points, &exchange->provider,
                              &message->sign_gb_ga, &verdict, curve);
    if (status == SGX_SUCCESS && verdict != SGX_EC_VALID)
        status = SGX_ERROR_INVALID_SIGNATURE;
    if (status == SGX_SUCCESS)
        status = sgx_ecc256_compute_shared_dhkey(&exchange->a, &message->g_b, secret, curve);
    sgx_ecc256_close_context(curve);
    return status;
}

/* Derives the keys and checks the message with them. `binding` is what ties a quote to this exchange. */
static sgx_status_t accept_msg2(struct exchange *exchange, const sgx_ra_msg2_t *message,
                                sgx_report_data_t *binding) {
    struct {
        sgx_ec256_public_t g_a, g_b;
        sgx_ec_key_128bit_t vk;
    } bound = {exchange->g_a, message->g_b, {0}};
    sgx_ec256_dh_shared_t secret;
    sgx_cmac_128bit_tag_t mac;

    sgx_status_t status = agree(exchange, message, &secret);
    if (status == SGX_SUCCESS)
        status = exchange->derive(&secret, message->kdf_id, &exchange->smk, &exchange->sk, &exchange->mk,
                                  &bound.vk);
    if (status == SGX_SUCCESS)
        status = sgx_rijndael128_cmac_msg(&exchange->smk, (const uint8_t *)message,
                                          offsetof(sgx_ra_msg2_t, mac), &mac);
    if (status == SGX_SUCCESS && !nsgx_secrets_equal(mac, message->mac, sizeof mac))
        status = SGX_ERROR_MAC_MISMATCH;
    if (status == SGX_SUCCESS)
        status = sgx_sha256_msg((const uint8_t *)&bound, sizeof bound, (sgx_sha256_hash_t *)binding->d);

    nsgx_wipe(&secret, sizeof secret);
    nsgx_wipe(&bound, sizeof bound);
    nsgx_wipe(&exchange->a, sizeof exchange->a);
    exchange->stage = HAS_SHARED_KEYS;
    return status;
}

sgx_status_t sgx_ra_proc_msg2_trusted(sgx_ra_context_t context, const sgx_ra_msg2_t *p_msg2,
                                      const sgx_target_info_t *p_qe_target, sgx_report_t *p_report,
                                      sgx_quote_nonce_t *p_nonce) {
    if (!p_msg2 || !p_qe_target || !p_report || !p_nonce)
        return SGX_ERROR_INVALID_PARAMETER;
    struct exchange exchange;
    sgx_report_data_t binding = {{0}};
    sgx_status_t status = nsgx_exchange_load(context, HAS_OWN_KEY, &exchange);
    if (status == SGX_SUCCESS)
        status = accept_msg2(&exchange, p_msg2, &binding);
    if (status == SGX_SUCCESS)
        status = sgx_read_rand(p_nonce->rand, sizeof p_nonce->rand);
    if (status == SGX_SUCCESS)
        status = sgx_create_report(p_qe_target, &binding, p_report);
    if (status == SGX_SUCCESS) {
        exchange.nonce = *p_nonce;
        exchange.quoting_enclave = *p_qe_target;
        status = nsgx_exchange_store(context, HAS_OWN_KEY, &exchange);
    }
    if (status != SGX_SUCCESS)
        memset(p_report, 0, sizeof *p_report);
    nsgx_wipe(&exchange, sizeof exchange);
    return status;
}

/* ---- Message 3 ---- */

/* Each piece of the quote is read from app memory once, so the hash and the MAC see the same bytes. */
static sgx_status_t absorb_quote(const uint8_t *quote, uint32_t size, sgx_sha_state_handle_t hash,
                                 sgx_cmac_state_handle_t mac) {
    sgx_status_t status = SGX_SUCCESS;
    for (uint32_t done = 0; done < size && status == SGX_SUCCESS;) {
        uint8_t piece[256];
        uint32_t piece_size = size - done < sizeof piece ? size - done : sizeof piece;
        memcpy(piece, quote + done, piece_size);
        status = sgx_sha256_update(piece, piece_size, hash);
        if (status == SGX_SUCCESS)
            status = sgx_cmac128_update(piece, piece_size, mac);
        done += piece_size;
    }
    return status;
}

/* Gives the MAC of `head` and the quote, in head->mac, and the hash of the nonce and the quote. */
static sgx_status_t digest_msg3(const struct exchange *exchange, const uint8_t *quote, uint32_t quote_size,
                                sgx_ra_msg3_t *head, sgx_sha256_hash_t *digest) {
    sgx_sha_state_handle_t hash = NULL;
    sgx_cmac_state_handle_t mac = NULL;
    sgx_status_t status = sgx_sha256_init(&hash);
    if (status == SGX_SUCCESS)
        status = sgx_cmac128_init(&exchange->smk, &mac);
    if (status == SGX_SUCCESS)
        status = sgx_sha256_update(exchange->nonce.rand, sizeof exchange->nonce.rand, hash);
    if (status == SGX_SUCCESS)
        status = sgx_cmac128_update((const uint8_t *)head + sizeof head->mac, sizeof *head - sizeof head->mac,
                                    mac);
    if (status == SGX_SUCCESS)
        status = absorb_quote(quote, quote_size, hash, mac);
    if (status == SGX_SUCCESS)
        status = sgx_sha256_get_hash(hash, digest);
    if (status == SGX_SUCCESS)
        status = sgx_cmac128_final(mac, &head->mac);
    if (hash)
        sgx_sha256_close(hash);
    if (mac)
        sgx_cmac128_close(mac);
    return status;
}

/* This only catches a quote that was mixed up on its way. The app named the quoting enclave, so trust
 * comes from the provider's check of the quote. */
static sgx_status_t complete_msg3(const struct exchange *exchange, const sgx_report_t *qe_report,
                                  sgx_ra_msg3_t *message, uint32_t quote_size) {
    sgx_status_t status = sgx_verify_report(qe_report);
    if (status != SGX_SUCCESS)
        return status;
    const sgx_report_body_t *body = &qe_report->body;
    const sgx_target_info_t *expected = &exchange->quoting_enclave;
    if (memcmp(&body->mr_enclave, &expected->mr_enclave, sizeof body->mr_enclave) != 0 ||
        memcmp(&body->attributes, &expected->attributes, sizeof body->attributes) != 0)
        return SGX_ERROR_INVALID_PARAMETER;

    sgx_ra_msg3_t head = {.g_a = exchange->g_a};
    sgx_sha256_hash_t digest;
    status = digest_msg3(exchange, message->quote, quote_size, &head, &digest);
    if (status == SGX_SUCCESS && memcmp(digest, body->report_data.d, sizeof digest) != 0)
        status = SGX_ERROR_MAC_MISMATCH;
    if (status == SGX_SUCCESS)
        memcpy(message, &head, sizeof head);
    return status;
}

sgx_status_t sgx_ra_get_msg3_trusted(sgx_ra_context_t context, uint32_t quote_size, sgx_report_t *qe_report,
                                     sgx_ra_msg3_t *p_msg3, uint32_t msg3_size) {
    if (!qe_report || !p_msg3 || quote_size == 0 || sizeof *p_msg3 + quote_size != msg3_size ||
        !sgx_is_outside_enclave(p_msg3, msg3_size))
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_lfence();
    struct exchange exchange;
    sgx_status_t status = nsgx_exchange_load(context, HAS_SHARED_KEYS, &exchange);
    if (status == SGX_SUCCESS)
        status = complete_msg3(&exchange, qe_report, p_msg3, quote_size);
    nsgx_wipe(&exchange, sizeof exchange);
    return status;
}
