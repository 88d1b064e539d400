/* RSA encryption: OpenSSL's arithmetic under BearSSL's OAEP padding, as OpenSSL's needs a provider. */
#include "arguments.h"
#include "bearssl_sha256.h"
#include "openssl_support.h"
#include "rsa_key.h"
#include "secret.h"

#include <bearssl_rsa.h>
#include <sgx_tcrypto.h>
#include <sgx_trts.h>

/* In libbearssl.a, though in none of its public headers. Both give 0 on failure. */
size_t br_rsa_oaep_pad(const br_prng_class **random, const br_hash_class *hash, const void *label,
                       size_t label_size, const br_rsa_public_key *key, void *block, size_t block_size,
                       const void *message, size_t message_size);
uint32_t br_rsa_oaep_unpad(const br_hash_class *hash, const void *label, size_t label_size, void *block,
                           size_t *size);

typedef struct {
    const br_prng_class *vtable;
    bool failed;
} random_source;

static void generate(const br_prng_class **context, void *buffer, size_t size) {
    if (sgx_read_rand(buffer, size) != SGX_SUCCESS)
        ((random_source *)context)->failed = true;
}

static const br_prng_class random_class = {.context_size = sizeof(random_source), .generate = generate};

/* Both directions work in a private block of the modulus's size, and give the size of the result or -1. */
typedef int direction(RSA *key, const uint8_t *input, size_t input_size, uint8_t *block, int block_size);

static int encrypt_block(RSA *key, const uint8_t *input, size_t input_size, uint8_t *block, int block_size) {
    /* The padding takes only the modulus's length from the key, and has done so before it writes. */
    BN_bn2bin(RSA_get0_n(key), block);
    const br_rsa_public_key modulus = {.n = block, .nlen = (size_t)block_size};
    random_source random = {.vtable = &random_class};
    if (br_rsa_oaep_pad(&random.vtable, &nsgx_bearssl_sha256, "", 0, &modulus, block, (size_t)block_size,
                        input, input_size) == 0 ||
        random.failed)
        return -1;
    return RSA_public_encrypt(block_size, block, block, key, RSA_NO_PADDING);
}

static int decrypt_block(RSA *key, const uint8_t *input, size_t input_size, uint8_t *block, int block_size) {
    size_t size = (size_t)block_size;
    if (input_size < size ||
        RSA_private_decrypt(block_size, input, block, key, RSA_NO_PADDING) != block_size ||
        !br_rsa_oaep_unpad(&nsgx_bearssl_sha256, "", 0, block, &size))
        return -1;
    return (int)size;
}

static sgx_status_t run(direction *transform, const void *key, uint8_t *output, size_t *output_size,
                        const uint8_t *input, size_t input_size) {
    if (key == NULL || output_size == NULL || input == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    const int block_size = RSA_size(key);
    if (output == NULL) {
        *output_size = (size_t)block_size;
        return SGX_SUCCESS;
    }
    if (*output_size < (size_t)block_size)
        return SGX_ERROR_INVALID_PARAMETER;

    uint8_t *block = OPENSSL_malloc((size_t)block_size);
    /* The key is not const only because it caches, under its own lock. */
    const int size = block == NULL ? -1 : transform((RSA *)key, input, input_size, block, block_size);
    if (size >= 0) {
        memcpy(output, block, (size_t)size);
        *output_size = (size_t)size;
    }
    OPENSSL_free(block);
    return nsgx_rsa_outcome(nsgx_status_of(size >= 0));
}

sgx_status_t sgx_rsa_pub_encrypt_sha256(const void *key, unsigned char *output, size_t *output_size,
                                        const unsigned char *input, size_t input_size) {
    if (!is_filled_buffer(input, input_size))
        return SGX_ERROR_INVALID_PARAMETER;
    return run(encrypt_block, key, output, output_size, input, input_size);
}

sgx_status_t sgx_rsa_priv_decrypt_sha256(const void *key, unsigned char *output, size_t *output_size,
                                         const unsigned char *input, size_t input_size) {
    if (key != NULL && RSA_get0_d(key) == NULL)
        return SGX_ERROR_UNEXPECTED; /* a public key; the code is Intel's */
    return run(decrypt_block, key, output, output_size, input, input_size);
}
