/* Everything in an enclave that draws random numbers, or keeps some. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "sheep_t.h"

#include <openssl/bn.h>
#include <openssl/core_names.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <sgx_tcrypto.h>
#include <sgx_trts.h>
#include <stdlib.h>
#include <string.h>

/* What an RSA key last worked on, while it was blinded. */
static uint64_t blinded;

#define WATCH_UNBLINDING(function)                                                                           \
    int __real_##function(BIGNUM *, const BIGNUM *, BN_BLINDING *, BN_CTX *);                                \
    int __wrap_##function(BIGNUM *number, const BIGNUM *inverse, BN_BLINDING *blinding, BN_CTX *scratch) {   \
        blinded = BN_mod_word(number, 4294967291U);                                                          \
        return __real_##function(number, inverse, blinding, scratch);                                        \
    }
WATCH_UNBLINDING(BN_BLINDING_invert_ex)
WATCH_UNBLINDING(nsgx_tcrypto_BN_BLINDING_invert_ex)

int __real_nsgx_tcrypto_RSA_private_encrypt(int, const uint8_t *, uint8_t *, RSA *, int);
int __wrap_nsgx_tcrypto_RSA_private_encrypt(int size, const uint8_t *from, uint8_t *to, RSA *key,
                                            int padding) {
    memcpy(&blinded, from + 8, sizeof blinded);
    return __real_nsgx_tcrypto_RSA_private_encrypt(size, from, to, key, padding);
}

static RSA *openssl_key;
static void *decrypting_key;
static sgx_rsa3072_key_t signing_key = {.e = {1, 0, 1}};
static uint8_t ciphertext[SGX_RSA3072_KEY_SIZE];

static int make_keys(void) {
    enum {
        size = SGX_RSA3072_KEY_SIZE
    };
    uint8_t p[size / 2], q[size / 2], dmp1[size / 2], dmq1[size / 2], iqmp[size / 2];
    sgx_rsa3072_key_t *key = &signing_key;
    openssl_key = RSA_new();
    return !sgx_create_rsa_key_pair(size, sizeof key->e, key->mod, key->d, key->e, p, q, dmp1, dmq1, iqmp) &&
           !sgx_create_rsa_priv2_key(size, sizeof key->e, key->e, p, q, dmp1, dmq1, iqmp, &decrypting_key) &&
           RSA_set0_key(openssl_key, BN_lebin2bn(key->mod, size, NULL),
                        BN_lebin2bn(key->e, sizeof key->e, NULL), BN_lebin2bn(key->d, size, NULL)) &&
           RSA_public_encrypt(1, (const uint8_t *)"x", ciphertext, openssl_key, RSA_PKCS1_PADDING) == size;
}

static int use_keys(uint64_t values[3]) {
    uint8_t result[SGX_RSA3072_KEY_SIZE];
    size_t size = sizeof result;
    if ((!openssl_key && !make_keys()) ||
        RSA_private_decrypt(sizeof ciphertext, ciphertext, result, openssl_key, RSA_PKCS1_PADDING) != 1 ||
        result[0] != 'x')
        return 0;
    values[0] = blinded;
    /* The padding is not this function's, which it finds only after unblinding. */
    blinded = 0;
    sgx_rsa_priv_decrypt_sha256(decrypting_key, result, &size, ciphertext, sizeof ciphertext);
    values[1] = blinded;
    blinded = 0;
    if (sgx_rsa3072_sign(ciphertext, 1, &signing_key, &result) != SGX_SUCCESS)
        return 0;
    values[2] = blinded;
    return 1;
}

/* A generator that has no parent, and one in a library context of its own. */
static int draw_from_own_generators(uint64_t values[2]) {
    static EVP_RAND_CTX *generator;
    static OSSL_LIB_CTX *library;
    if (!generator) {
        library = OSSL_LIB_CTX_new();
        generator = EVP_RAND_CTX_new(EVP_RAND_fetch(NULL, "HASH-DRBG", NULL), NULL);
        const OSSL_PARAM settings[] = {OSSL_PARAM_utf8_string(OSSL_DRBG_PARAM_DIGEST, "SHA256", 6),
                                       OSSL_PARAM_END};
        if (!EVP_RAND_instantiate(generator, 128, 0, NULL, 0, settings))
            return 0;
    }
    return EVP_RAND_generate(generator, (uint8_t *)&values[0], 8, 128, 0, NULL, 0) &&
           RAND_bytes_ex(library, (uint8_t *)&values[1], 8, 0);
}

/* A freed block bears the heap's secret, mixed with its address and its successor's. */
static uint64_t heap_secret(void) {
    uint64_t *volatile block = malloc(16);
    free(block);
    return block[0] ^ block[1] ^ (uint64_t)(block - 2); /* NOLINT(clang-analyzer-unix.Malloc) */
}

int draw(uint64_t values[10], int with_rsa) {
    __asm__("mov %%fs:0x28, %0" : "=r"(values[0]));
    values[1] = heap_secret();
    return sgx_read_rand((uint8_t *)&values[2], 8) == SGX_SUCCESS && RAND_bytes((uint8_t *)&values[3], 8) &&
           RAND_priv_bytes((uint8_t *)&values[4], 8) && draw_from_own_generators(&values[5]) &&
           (!with_rsa || use_keys(&values[7]));
}
