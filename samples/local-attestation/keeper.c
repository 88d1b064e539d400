#include "keeper_t.h"
#include "trust.h"

static const uint8_t zero_iv[SGX_AESGCM_IV_SIZE];

/* A real keeper would unseal this or make it at random: an enclave's file is not secret. */
static const char secret[32] = "the keeper's secret";

static sgx_dh_session_t session;

sgx_status_t keeper_offer(sgx_dh_msg1_t *msg1) {
    const sgx_status_t status = sgx_dh_init_session(SGX_DH_SESSION_RESPONDER, &session);
    return status == SGX_SUCCESS ? sgx_dh_responder_gen_msg1(msg1, &session) : status;
}

sgx_status_t keeper_release(const sgx_dh_msg2_t *msg2, sgx_dh_msg3_t *msg3, parcel_t *parcel) {
    if (parcel == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_key_128bit_t key;
    sgx_dh_session_enclave_identity_t peer;
    sgx_status_t status = sgx_dh_responder_proc_msg2(msg2, msg3, &session, &key, &peer);
    if (status == SGX_SUCCESS && !is_trusted(&peer, WORKER_PRODUCT))
        status = SGX_ERROR_INVALID_ENCLAVE;
    if (status == SGX_SUCCESS)
        status = sgx_rijndael128GCM_encrypt(&key, (const uint8_t *)secret, sizeof secret, parcel->encrypted,
                                            zero_iv, sizeof zero_iv, NULL, 0, &parcel->tag);
    memset_s(key, sizeof key, 0, sizeof key);
    return status;
}
