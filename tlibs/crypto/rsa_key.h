/* RSA keys. The objects that sgx_tcrypto.h hands out are OpenSSL's. */
#pragma once

#include <openssl/rsa.h>

/* A key from little-endian parts; `d` is null for a public one. Null for a modulus or exponent that no key
 * has, or when memory runs out. */
RSA *nsgx_rsa_key(const uint8_t *n, int n_size, const uint8_t *e, int e_size, const uint8_t *d, int d_size);
