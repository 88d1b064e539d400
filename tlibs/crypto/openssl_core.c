/* What OpenSSL's big numbers, curves and RSA ask of OpenSSL's core. */
#include "openssl_support.h"
#include "secret.h"
#include "trts/runtime.h"

#include <openssl/engine.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <sgx_spinlock.h>
#include <sgx_trts.h>

sgx_status_t nsgx_openssl_outcome(sgx_status_t status) {
    nsgx_wipe_stack();
    return nsgx_take_allocation_failure() ? SGX_ERROR_OUT_OF_MEMORY : status;
}

/* ---- Random numbers come straight from the processor ---- */

int RAND_bytes_ex(OSSL_LIB_CTX *library, unsigned char *buffer, size_t size, unsigned int strength) {
    return sgx_read_rand(buffer, size) == SGX_SUCCESS;
}

int RAND_priv_bytes_ex(OSSL_LIB_CTX *library, unsigned char *buffer, size_t size, unsigned int strength) {
    return RAND_bytes_ex(library, buffer, size, strength);
}

/* RSA key generation only checks that there is a generator. */
EVP_RAND_CTX *RAND_get0_private(OSSL_LIB_CTX *library) {
    static char generator;
    return (EVP_RAND_CTX *)&generator;
}

/* ---- Locks guard an RSA key's caches, when threads share the key ---- */

CRYPTO_RWLOCK *CRYPTO_THREAD_lock_new(void) {
    return OPENSSL_zalloc(sizeof(sgx_spinlock_t));
}

void CRYPTO_THREAD_lock_free(CRYPTO_RWLOCK *lock) {
    OPENSSL_free(lock);
}

int CRYPTO_THREAD_write_lock(CRYPTO_RWLOCK *lock) {
    sgx_spin_lock(lock);
    return 1;
}

int CRYPTO_THREAD_read_lock(CRYPTO_RWLOCK *lock) {
    return CRYPTO_THREAD_write_lock(lock);
}

int CRYPTO_THREAD_unlock(CRYPTO_RWLOCK *lock) {
    sgx_spin_unlock(lock);
    return 1;
}

CRYPTO_THREAD_ID CRYPTO_THREAD_get_current_id(void) {
    return (CRYPTO_THREAD_ID)get_thread_data();
}

int CRYPTO_THREAD_compare_id(CRYPTO_THREAD_ID left, CRYPTO_THREAD_ID right) {
    return left == right;
}

/* ---- Callers see only a status. OpenSSL reads the last error, to retry when a number has no inverse ---- */

static _Thread_local unsigned long last_error;

void ERR_new(void) {}

void ERR_set_debug(const char *file, int line, const char *function) {}

void ERR_set_error(int library, int reason, const char *format, ...) {
    last_error = ERR_PACK(library, 0, reason);
}

int ERR_set_mark(void) {
    return 1;
}

int ERR_pop_to_mark(void) {
    last_error = 0;
    return 1;
}

int ERR_clear_last_mark(void) {
    return 1;
}

unsigned long ERR_peek_last_error(void) {
    return last_error;
}

void err_clear_last_constant_time(int clear) {}

/* ---- No key has an engine, PSS parameters, or data attached by an application ---- */

ENGINE *ENGINE_get_default_EC(void) {
    return NULL;
}

ENGINE *ENGINE_get_default_RSA(void) {
    return NULL;
}

int ENGINE_finish(ENGINE *engine) {
    return 1;
}

void RSA_PSS_PARAMS_free(RSA_PSS_PARAMS *parameters) {}

int CRYPTO_new_ex_data(int kind, void *object, CRYPTO_EX_DATA *data) {
    return 1;
}

void CRYPTO_free_ex_data(int kind, void *object, CRYPTO_EX_DATA *data) {}

/* ---- A new curve looks up its identifier, to choose an encoding that we never ask for ---- */

ASN1_OBJECT *OBJ_nid2obj(int number) {
    static char identifier;
    return (ASN1_OBJECT *)&identifier;
}

size_t OBJ_length(const ASN1_OBJECT *identifier) {
    return 0;
}

void ASN1_OBJECT_free(ASN1_OBJECT *identifier) {}
