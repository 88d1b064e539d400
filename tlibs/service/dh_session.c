/* Local attestation: the order of a session's steps, and its keys. */
#include "checks.h"
#include "dh_protocol.h"
#include "session_key.h"
#include "tlibs/crypto/secret.h"

#include <sgx_utils.h>

#include <limits.h>

enum step {
    ENDED,
    SEND_MSG1,
    AWAIT_MSG1,
    AWAIT_MSG2,
    AWAIT_MSG3
};

/* Bytes only: the caller's session has no alignment. */
typedef struct {
    uint8_t role;
    uint8_t step;
    dh_transcript transcript;
    sgx_ec256_private_t private_key; /* until the peer's key arrives */
    sgx_key_128bit_t session_key;    /* from then on */
} session_state;
_Static_assert(sizeof(session_state) <= sizeof(sgx_dh_session_t) && _Alignof(session_state) == 1, "");

static void end_session(session_state *state) {
    const uint8_t role = state->role;
    nsgx_wipe(state, sizeof *state);
    state->role = role;
}

static sgx_status_t begin_step(sgx_dh_session_t *session, sgx_dh_session_role_t role, enum step step,
                               bool operands_inside) {
    if (!is_inside(session, sizeof *session))
        return SGX_ERROR_INVALID_PARAMETER;
    session_state *state = (session_state *)session;
    if (operands_inside && state->role == role && state->step == step)
        return SGX_SUCCESS;
    end_session(state);
    return operands_inside && state->role == role ? SGX_ERROR_INVALID_STATE : SGX_ERROR_INVALID_PARAMETER;
}

/* Like Intel's library, this tells a peer nothing about which check refused its message. */
static sgx_status_t end_step(session_state *state, sgx_status_t status, enum step next) {
    if (status == SGX_SUCCESS && next != ENDED)
        state->step = next;
    else
        end_session(state);
    const bool plain =
        status == SGX_SUCCESS || status == SGX_ERROR_OUT_OF_MEMORY || status == SGX_ERROR_KDF_MISMATCH;
    return plain ? status : SGX_ERROR_UNEXPECTED;
}

static sgx_status_t make_key_pair(session_state *state, sgx_ec256_public_t *public_key) {
    sgx_ecc_state_handle_t curve = NULL;
    sgx_status_t status = sgx_ecc256_open_context(&curve);
    if (status == SGX_SUCCESS)
        status = sgx_ecc256_create_key_pair(&state->private_key, public_key, curve);
    sgx_ecc256_close_context(curve);
    return status;
}

static sgx_status_t agree_on_keys(session_state *state, const sgx_ec256_public_t *peer) {
    sgx_ecc_state_handle_t curve = NULL;
    sgx_ec256_dh_shared_t shared;
    sgx_status_t status = sgx_ecc256_open_context(&curve);
    if (status == SGX_SUCCESS)
        status = sgx_ecc256_compute_shared_dhkey(&state->private_key, peer, &shared, curve);
    if (status == SGX_SUCCESS) {
        nsgx_derive_session_key(&shared, "SMK", &state->transcript.mac_key);
        nsgx_derive_session_key(&shared, "AEK", &state->session_key);
    }
    sgx_ecc256_close_context(curve);
    nsgx_wipe(&shared, sizeof shared);
    nsgx_wipe(&state->private_key, sizeof state->private_key);
    return status;
}

static bool are_final_operands(const sgx_dh_msg3_t *msg3, sgx_key_128bit_t *key,
                               const sgx_dh_session_enclave_identity_t *peer) {
    return is_inside(key, sizeof *key) && is_inside(peer, sizeof *peer) && is_inside(msg3, sizeof *msg3) &&
           msg3->msg3_body.additional_prop_length <= UINT_MAX - sizeof *msg3 &&
           is_inside(msg3, sizeof *msg3 + msg3->msg3_body.additional_prop_length);
}

static sgx_status_t conclude(session_state *state, sgx_status_t status, const void *peer_report,
                             sgx_key_128bit_t *key, sgx_dh_session_enclave_identity_t *peer) {
    if (status == SGX_SUCCESS) {
        memcpy(key, state->session_key, sizeof *key);
        memcpy(peer, peer_report, sizeof *peer);
    }
    return end_step(state, status, ENDED);
}

sgx_status_t sgx_dh_init_session(sgx_dh_session_role_t role, sgx_dh_session_t *session) {
    if (!is_inside(session, sizeof *session) ||
        (role != SGX_DH_SESSION_INITIATOR && role != SGX_DH_SESSION_RESPONDER))
        return SGX_ERROR_INVALID_PARAMETER;
    memset(session, 0, sizeof *session);
    session_state *state = (session_state *)session;
    state->role = role;
    state->step = role == SGX_DH_SESSION_INITIATOR ? AWAIT_MSG1 : SEND_MSG1;
    return SGX_SUCCESS;
}

sgx_status_t sgx_dh_responder_gen_msg1(sgx_dh_msg1_t *msg1, sgx_dh_session_t *session) {
    sgx_status_t status =
        begin_step(session, SGX_DH_SESSION_RESPONDER, SEND_MSG1, is_inside(msg1, sizeof *msg1));
    if (status != SGX_SUCCESS)
        return status;
    session_state *state = (session_state *)session;
    sgx_target_info_t self;
    status = sgx_self_target(&self);
    if (status == SGX_SUCCESS)
        status = make_key_pair(state, &state->transcript.responder_key);
    if (status == SGX_SUCCESS)
        *msg1 = (sgx_dh_msg1_t){.g_a = state->transcript.responder_key, .target = self};
    return end_step(state, status, AWAIT_MSG2);
}

static sgx_status_t process_msg1(const dh_protocol *protocol, const sgx_dh_msg1_t *msg1, sgx_dh_msg2_t *msg2,
                                 sgx_dh_session_t *session) {
    sgx_status_t status = begin_step(session, SGX_DH_SESSION_INITIATOR, AWAIT_MSG1,
                                     is_inside(msg1, sizeof *msg1) && is_inside(msg2, sizeof *msg2));
    if (status != SGX_SUCCESS)
        return status;
    session_state *state = (session_state *)session;
    dh_transcript *transcript = &state->transcript;
    const sgx_target_info_t responder = msg1->target;
    transcript->responder_key = msg1->g_a;
    status = make_key_pair(state, &transcript->initiator_key);
    if (status == SGX_SUCCESS)
        status = agree_on_keys(state, &transcript->responder_key);
    if (status == SGX_SUCCESS) {
        msg2->g_b = transcript->initiator_key;
        status = protocol->make_msg2(transcript, &responder, msg2);
    }
    return end_step(state, status, AWAIT_MSG3);
}

sgx_status_t sgx_dh_responder_proc_msg2(const sgx_dh_msg2_t *msg2, sgx_dh_msg3_t *msg3,
                                        sgx_dh_session_t *session, sgx_key_128bit_t *key,
                                        sgx_dh_session_enclave_identity_t *initiator) {
    sgx_status_t status =
        begin_step(session, SGX_DH_SESSION_RESPONDER, AWAIT_MSG2,
                   is_inside(msg2, sizeof *msg2) && are_final_operands(msg3, key, initiator));
    if (status != SGX_SUCCESS)
        return status;
    session_state *state = (session_state *)session;
    dh_transcript *transcript = &state->transcript;
    transcript->initiator_key = msg2->g_b;
    status = agree_on_keys(state, &transcript->initiator_key);

    const dh_protocol *protocol = &nsgx_dh_version1;
    if (status == SGX_SUCCESS)
        status = protocol->check_msg2(transcript, msg2);
    if (status == SGX_ERROR_KDF_MISMATCH) { /* version 2 has zero where version 1 names its KDF */
        protocol = &nsgx_dh_version2;
        status = protocol->check_msg2(transcript, msg2);
    }
    if (status == SGX_SUCCESS)
        status = protocol->make_msg3(transcript, msg2, msg3);
    return conclude(state, status, &msg2->report, key, initiator);
}

static sgx_status_t process_msg3(const dh_protocol *protocol, const sgx_dh_msg3_t *msg3,
                                 sgx_dh_session_t *session, sgx_key_128bit_t *key,
                                 sgx_dh_session_enclave_identity_t *responder) {
    const sgx_status_t status =
        begin_step(session, SGX_DH_SESSION_INITIATOR, AWAIT_MSG3, are_final_operands(msg3, key, responder));
    if (status != SGX_SUCCESS)
        return status;
    session_state *state = (session_state *)session;
    return conclude(state, protocol->check_msg3(&state->transcript, msg3), &msg3->msg3_body.report, key,
                    responder);
}

sgx_status_t sgx_LAv1_initiator_proc_msg1(const sgx_dh_msg1_t *msg1, sgx_dh_msg2_t *msg2,
                                          sgx_dh_session_t *session) {
    return process_msg1(&nsgx_dh_version1, msg1, msg2, session);
}

sgx_status_t sgx_LAv2_initiator_proc_msg1(const sgx_dh_msg1_t *msg1, sgx_dh_msg2_t *msg2,
                                          sgx_dh_session_t *session) {
    return process_msg1(&nsgx_dh_version2, msg1, msg2, session);
}

sgx_status_t sgx_LAv1_initiator_proc_msg3(const sgx_dh_msg3_t *msg3, sgx_dh_session_t *session,
                                          sgx_key_128bit_t *key,
                                          sgx_dh_session_enclave_identity_t *responder) {
    return process_msg3(&nsgx_dh_version1, msg3, session, key, responder);
}

sgx_status_t sgx_LAv2_initiator_proc_msg3(const sgx_dh_msg3_t *msg3, sgx_dh_session_t *session,
                                          sgx_key_128bit_t *key,
                                          sgx_dh_session_enclave_identity_t *responder) {
    return process_msg3(&nsgx_dh_version2, msg3, session, key, responder);
}
