/* What repeated signing keeps between calls, and for which keys. All of it is static, so it takes no heap
 * from the enclave, and none of it helps anyone who lacks d. Any thread may call. */
#pragma once

#include "rsa_factor.h"

/* Half of a hash of the whole key. */
typedef struct {
    uint8_t bytes[16];
} nsgx_rsa_name;

typedef struct {
    uint8_t iv[SGX_AESGCM_IV_SIZE];
    sgx_aes_gcm_128bit_tag_t tag;
    uint8_t ciphertext[sizeof(nsgx_rsa_factors)];
} nsgx_rsa_encrypted_factors;

/* r^e and 1/r modulo n, for a random r that owes nothing to the private key. */
typedef struct {
    uint8_t factor[SGX_RSA3072_KEY_SIZE], inverse[SGX_RSA3072_KEY_SIZE];
    unsigned uses_left;
    uint32_t clone_depth; /* at which r was drawn */
} nsgx_rsa_blinding;

typedef enum {
    NSGX_RSA_NO_FACTORS,
    NSGX_RSA_FIND_FACTORS, /* said to one caller; unless it stores or forgets, the key stays without */
    NSGX_RSA_HAS_FACTORS
} nsgx_rsa_plan;

/* Notes a signature by the key. Fills `factors` for NSGX_RSA_HAS_FACTORS. */
nsgx_rsa_plan nsgx_rsa_cache_look_up(const nsgx_rsa_name *name, nsgx_rsa_encrypted_factors *factors);
void nsgx_rsa_cache_store(const nsgx_rsa_name *name, const nsgx_rsa_encrypted_factors *factors);
void nsgx_rsa_cache_forget(const nsgx_rsa_name *name);

/* Exchanges the key's blinding for the caller's, so that no two callers ever hold the same one. */
void nsgx_rsa_cache_swap_blinding(const nsgx_rsa_name *name, nsgx_rsa_blinding *blinding);
