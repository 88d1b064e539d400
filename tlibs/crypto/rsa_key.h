/* RSA keys. The objects that sgx_tcrypto.h hands out are OpenSSL's. */
#pragma once

#include <openssl/rsa.h>
#include <sgx_error.h>

/* A key from little-endian parts; `d` is null for a public one. Null for a modulus or exponent that no key
 * has, or when memory runs out. */
RSA *nsgx_rsa_key(const uint8_t *n, int n_size, const uint8_t *e, int e_size, const uint8_t *d, int d_size);

/* nsgx_openssl_outcome for RSA, which goes deeper into the stack. */
sgx_status_t nsgx_rsa_outcome(sgx_status_t status);
