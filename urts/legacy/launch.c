#include "urts/legacy/refusal.h"

#include <sgx_uae_launch.h>

#define NO_LAUNCH_CONTROL "any signer may launch an enclave here, so there is no token and no list of signers"

sgx_status_t sgx_get_whitelist_size(uint32_t *size) {
    REFUSE(NO_LAUNCH_CONTROL);
}

sgx_status_t sgx_get_whitelist(uint8_t *list, uint32_t size) {
    REFUSE(NO_LAUNCH_CONTROL);
}

sgx_status_t sgx_register_wl_cert_chain(uint8_t *chain, uint32_t size) {
    REFUSE(NO_LAUNCH_CONTROL);
}

/* In no public header, but Intel's library exports it and other loaders look it up. */
sgx_status_t get_launch_token(const void *sigstruct, const sgx_attributes_t *attributes,
                              sgx_launch_token_t *token) {
    REFUSE(NO_LAUNCH_CONTROL);
}
