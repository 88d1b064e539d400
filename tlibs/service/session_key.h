/* Intel's derivation of session keys, which local and remote attestation share. */
#pragma once

#include <sgx_ecp_types.h>

/* CMAC(CMAC(zero key, shared secret), 0x01, label, 0x00, 0x80 0x00). The label has at most 8 characters. */
void nsgx_derive_session_key(const sgx_ec256_dh_shared_t *shared, const char *label,
                             sgx_ec_key_128bit_t *key);
