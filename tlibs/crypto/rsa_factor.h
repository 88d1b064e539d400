/* Finds the primes of an RSA key from its modulus and its two exponents. */
#pragma once

#include <openssl/rsa.h>
#include <sgx_tcrypto.h>

#include <stdbool.h>

/* What the Chinese remainder theorem needs, as little-endian numbers. */
typedef struct {
    uint8_t p[SGX_RSA3072_KEY_SIZE], q[SGX_RSA3072_KEY_SIZE];
    uint8_t dmp1[SGX_RSA3072_KEY_SIZE], dmq1[SGX_RSA3072_KEY_SIZE], iqmp[SGX_RSA3072_KEY_SIZE];
} nsgx_rsa_factors;

/* Costs about two exponentiations by d. Fails unless n has two primes and d undoes e, or when memory runs
 * out. */
bool nsgx_rsa_factor(const RSA *key, nsgx_rsa_factors *factors);
