/* Attestation says who the peer is. Whom to trust is the enclave's own decision, made here. */
#pragma once

#include <sgx_dh.h>
#include <sgx_utils.h>

#include <stdbool.h>
#include <string.h>

/* The <ProdID> of each enclave's configuration. */
enum {
    KEEPER_PRODUCT = 1,
    WORKER_PRODUCT = 2
};

/* Our own signer's enclave of that product, which can be debugged only if we can. */
static inline bool is_trusted(const sgx_dh_session_enclave_identity_t *peer, sgx_prod_id_t product) {
    const sgx_report_body_t *self = &sgx_self_report()->body;
    return memcmp(&peer->mr_signer, &self->mr_signer, sizeof self->mr_signer) == 0 &&
           peer->isv_prod_id == product &&
           (peer->attributes.flags & ~self->attributes.flags & SGX_FLAGS_DEBUG) == 0;
}
