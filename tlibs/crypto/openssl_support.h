/* libsgx_tcrypto holds OpenSSL's arithmetic without OpenSSL's core: no providers, engines, configuration or
 * error queue. openssl_memory.c and openssl_core.c stand where the core would. */
#pragma once

#include <openssl/bn.h>
#include <sgx_error.h>

#include <stdbool.h>

/* A bytewise copy of something that OpenSSL allocated, or null. */
void *nsgx_copy_openssl_object(const void *object);

/* Whether one of OpenSSL's allocations has failed on this thread since the last call. */
bool nsgx_take_allocation_failure(void);

/* Ends a public-key operation: wipes the stack, and gives `status`, unless memory ran out on the way. */
sgx_status_t nsgx_openssl_outcome(sgx_status_t status);

/* Intel's code for an operation that the arithmetic refused. */
static inline sgx_status_t nsgx_status_of(bool succeeded) {
    return succeeded ? SGX_SUCCESS : SGX_ERROR_UNEXPECTED;
}

/* Little-endian numbers. Reading gives null when memory runs out; writing fails if the number is too big. */
static inline BIGNUM *nsgx_read_number(const void *bytes, int size) {
    return BN_lebin2bn(bytes, size, NULL);
}

static inline BIGNUM *nsgx_read_secret_number(const void *bytes, int size) {
    BIGNUM *number = nsgx_read_number(bytes, size);
    if (number != NULL)
        BN_set_flags(number, BN_FLG_CONSTTIME);
    return number;
}

static inline bool nsgx_write_number(const BIGNUM *number, void *bytes, int size) {
    return BN_bn2lebinpad(number, bytes, size) == size;
}
