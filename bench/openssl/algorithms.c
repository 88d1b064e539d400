/* OpenSSL's algorithms through EVP. Whatever is encrypted is decrypted, and whatever is signed is verified.
 */
#include "workload.h"

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <string.h>

enum {
    BLOCK_SIZE = 16384,
    TAG_SIZE = 16
};

static _Alignas(64) uint8_t block[BLOCK_SIZE], hidden[BLOCK_SIZE], shown[BLOCK_SIZE];

static uint64_t first_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint64_t encrypt_and_decrypt(const EVP_CIPHER *cipher, size_t count, uint64_t seed) {
    const uint8_t key[32] = {1};
    uint8_t nonce[12] = {0}, tag[TAG_SIZE] = {0};
    EVP_CIPHER_CTX *out = EVP_CIPHER_CTX_new(), *in = EVP_CIPHER_CTX_new();
    check(out && in && EVP_EncryptInit(out, cipher, key, NULL) && EVP_DecryptInit(in, cipher, key, NULL),
          "the key");
    memcpy(block, &seed, sizeof seed);
    while (count--) {
        int size = 0;
        memcpy(nonce, tag, sizeof nonce);
        check(EVP_EncryptInit_ex(out, NULL, NULL, NULL, nonce) &&
                  EVP_EncryptUpdate(out, hidden, &size, block, BLOCK_SIZE) &&
                  EVP_EncryptFinal_ex(out, hidden, &size) &&
                  EVP_CIPHER_CTX_ctrl(out, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, tag),
              "encryption");
        check(EVP_DecryptInit_ex(in, NULL, NULL, NULL, nonce) &&
                  EVP_DecryptUpdate(in, shown, &size, hidden, BLOCK_SIZE) &&
                  EVP_CIPHER_CTX_ctrl(in, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag) &&
                  EVP_DecryptFinal_ex(in, shown, &size),
              "decryption");
    }
    check(memcmp(block, shown, BLOCK_SIZE) == 0, "the text comes back");
    EVP_CIPHER_CTX_free(out);
    EVP_CIPHER_CTX_free(in);
    return first_word(tag);
}

static uint64_t aes_gcm(size_t count, uint64_t seed) {
    return encrypt_and_decrypt(EVP_aes_256_gcm(), count, seed);
}

static uint64_t chacha_poly(size_t count, uint64_t seed) {
    return encrypt_and_decrypt(EVP_chacha20_poly1305(), count, seed);
}

/* Each digest becomes the start of the next block. */
static uint64_t sha256(size_t count, uint64_t seed) {
    memcpy(block, &seed, sizeof seed);
    while (count--)
        check(EVP_Digest(block, BLOCK_SIZE, block, NULL, EVP_sha256(), NULL), "hashing");
    return first_word(block);
}

static EVP_PKEY_CTX *signing, *verifying;

static void use_key(EVP_PKEY *key) {
    EVP_PKEY_CTX_free(signing);
    EVP_PKEY_CTX_free(verifying);
    signing = EVP_PKEY_CTX_new(key, NULL);
    verifying = EVP_PKEY_CTX_new(key, NULL);
    check(signing && verifying && EVP_PKEY_sign_init(signing) == 1 && EVP_PKEY_verify_init(verifying) == 1,
          "the key");
    EVP_PKEY_free(key);
}

static void make_p256_key(size_t count) {
    (void)count;
    use_key(EVP_EC_gen("P-256"));
}

static void make_rsa_key(size_t count) {
    (void)count;
    use_key(EVP_RSA_gen(2048));
}

/* Each side has a key of its own, so there is no digest to compare. */
static uint64_t sign_and_verify(size_t count, uint64_t seed) {
    while (count--) {
        uint8_t message[32] = {(uint8_t)next_random(&seed)}, signature[256];
        size_t size = sizeof signature;
        check(EVP_PKEY_sign(signing, signature, &size, message, sizeof message) == 1, "signing");
        check(EVP_PKEY_verify(verifying, signature, size, message, sizeof message) == 1, "the signature");
    }
    return 0;
}

#define HEADING "OpenSSL"
#define BLOCKS(name, count, passes, function)                                                                \
    { HEADING, name, "GB/s", 1e-9 * BLOCK_SIZE *(count) * (passes), count, NULL, function }

const workload workloads[] = {
    BLOCKS("AES-256-GCM", 600, 2, aes_gcm),
    BLOCKS("ChaCha20-Poly1305", 300, 2, chacha_poly),
    BLOCKS("SHA-256", 500, 1, sha256),
    {HEADING, "ECDSA P-256, sign and verify", "/s", 50, 50, make_p256_key, sign_and_verify},
    {HEADING, "RSA-2048, sign and verify", "/s", 8, 8, make_rsa_key, sign_and_verify},
    {0},
};
