/* Signs by the Chinese remainder theorem with a key that comes without its primes, if it has signed before.
 */
#pragma once

#include <sgx_tcrypto.h>

#include <stdbool.h>

/* On false, for any cause, `signature` is untouched and the caller signs with d. The caller wipes the stack.
 */
bool nsgx_rsa_sign_by_crt(const sgx_sha256_hash_t digest, const sgx_rsa3072_key_t *key,
                          sgx_rsa3072_signature_t signature);
