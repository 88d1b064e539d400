#define SGX_USE_LAv2_INITIATOR
#include "trust.h"
#include "worker_t.h"

static const uint8_t zero_iv[SGX_AESGCM_IV_SIZE];
static char secret[32];
static sgx_dh_session_t session;

sgx_status_t worker_request(const sgx_dh_msg1_t *msg1, sgx_dh_msg2_t *msg2) {
    const sgx_status_t status = sgx_dh_init_session(SGX_DH_SESSION_INITIATOR, &session);
    return status == SGX_SUCCESS ? sgx_dh_initiator_proc_msg1(msg1, msg2, &session) : status;
}

sgx_status_t worker_receive(const sgx_dh_msg3_t *msg3, const parcel_t *parcel, size_t *secret_length) {
    /* The EDL copies in no properties, so the message may not claim any. */
    if (msg3 == NULL || msg3->msg3_body.additional_prop_length != 0 || parcel == NULL ||
        secret_length == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_key_128bit_t key;
    sgx_dh_session_enclave_identity_t peer;
    sgx_status_t status = sgx_dh_initiator_proc_msg3(msg3, &session, &key, &peer);
    if (status == SGX_SUCCESS && !is_trusted(&peer, KEEPER_PRODUCT))
        status = SGX_ERROR_INVALID_ENCLAVE;
    if (status == SGX_SUCCESS)
        status = sgx_rijndael128GCM_decrypt(&key, parcel->encrypted, sizeof secret, (uint8_t *)secret,
                                            zero_iv, sizeof zero_iv, NULL, 0, &parcel->tag);
    memset_s(key, sizeof key, 0, sizeof key);
    *secret_length = strnlen(secret, sizeof secret);
    return status;
}
