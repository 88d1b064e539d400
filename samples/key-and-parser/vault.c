#include "notary_t.h"

#include <string.h>

static sgx_ecc_state_handle_t curve;
static sgx_ec256_private_t private_key;
static sgx_ec256_public_t public_key;

__attribute__((constructor)) static void make_key(void) {
    if (sgx_ecc256_open_context(&curve) != SGX_SUCCESS ||
        sgx_ecc256_create_key_pair(&private_key, &public_key, curve) != SGX_SUCCESS)
        abort();
}

void get_public_key(sgx_ec256_public_t *key) {
    *key = public_key;
}

sgx_status_t sign(const char *text, sgx_ec256_signature_t *signature) {
    return sgx_ecdsa_sign((const uint8_t *)text, strlen(text), &private_key, signature, curve);
}
