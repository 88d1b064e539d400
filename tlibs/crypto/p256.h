/* The P-256 curve, and its keys in Intel's little-endian form. */
#pragma once

#include <openssl/ec.h>
#include <sgx_tcrypto.h>

/* The curve, made on first use and shared by all threads; null when memory runs out. It is also what an
 * sgx_ecc_state_handle_t points to. */
const EC_GROUP *nsgx_p256(void);

/* Null unless the key is from 1 to the order less one. */
BIGNUM *nsgx_p256_read_private(const EC_GROUP *curve, const sgx_ec256_private_t *key);

/* Sets *point, to null unless the key is on the curve. An unreduced coordinate is an invalid parameter. */
sgx_status_t nsgx_p256_read_public(const EC_GROUP *curve, const sgx_ec256_public_t *key, EC_POINT **point);
