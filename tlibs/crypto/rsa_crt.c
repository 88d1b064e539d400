/* The primes are in the clear only during a call. Between calls they are encrypted under a hash of the
 * caller's key, so that wiping the key makes them useless. */
#include "rsa_crt.h"

#include "openssl_support.h"
#include "rsa_cache.h"
#include "rsa_key.h"
#include "secret.h"
#include "trts/runtime.h"

#include <openssl/obj_mac.h>
#include <sgx_trts.h>

enum {
    NUMBER_SIZE = SGX_RSA3072_KEY_SIZE,
    BLINDING_USES = 32 /* as in OpenSSL: squared after each use, and drawn anew after this many */
};

typedef union {
    sgx_sha256_hash_t hash;
    struct {
        nsgx_rsa_name name;
        sgx_aes_gcm_128bit_key_t cipher_key;
    };
} key_hash;

/* On the heap, to need no more stack than signing with d. OpenSSL's allocator wipes it. */
typedef struct {
    nsgx_rsa_encrypted_factors encrypted;
    nsgx_rsa_factors factors;
    nsgx_rsa_blinding blinding;
    uint8_t block[NUMBER_SIZE], result[NUMBER_SIZE];
} workspace;

static bool encrypt_factors(workspace *work, const key_hash *hash) {
    nsgx_rsa_encrypted_factors *out = &work->encrypted;
    return sgx_read_rand(out->iv, sizeof out->iv) == SGX_SUCCESS &&
           sgx_rijndael128GCM_encrypt(&hash->cipher_key, (const uint8_t *)&work->factors,
                                      sizeof work->factors, out->ciphertext, out->iv, sizeof out->iv, NULL, 0,
                                      &out->tag) == SGX_SUCCESS;
}

static bool decrypt_factors(workspace *work, const key_hash *hash) {
    const nsgx_rsa_encrypted_factors *in = &work->encrypted;
    return sgx_rijndael128GCM_decrypt(&hash->cipher_key, in->ciphertext, sizeof in->ciphertext,
                                      (uint8_t *)&work->factors, in->iv, sizeof in->iv, NULL, 0,
                                      &in->tag) == SGX_SUCCESS;
}

static bool add_factors(RSA *key, const nsgx_rsa_factors *factors) {
    BIGNUM *p = nsgx_read_secret_number(factors->p, NUMBER_SIZE);
    BIGNUM *q = nsgx_read_secret_number(factors->q, NUMBER_SIZE);
    if (!RSA_set0_factors(key, p, q)) {
        BN_free(p);
        BN_free(q);
        return false;
    }
    BIGNUM *dmp1 = nsgx_read_secret_number(factors->dmp1, NUMBER_SIZE);
    BIGNUM *dmq1 = nsgx_read_secret_number(factors->dmq1, NUMBER_SIZE);
    BIGNUM *iqmp = nsgx_read_secret_number(factors->iqmp, NUMBER_SIZE);
    if (RSA_set0_crt_params(key, dmp1, dmq1, iqmp))
        return true;
    BN_free(dmp1);
    BN_free(dmq1);
    BN_free(iqmp);
    return false;
}

/* Blinding the number 1 brings OpenSSL's pair out. */
static bool draw_blinding(RSA *key, BIGNUM *factor, BIGNUM *inverse, BN_CTX *scratch) {
    BIGNUM *n = BN_CTX_get(scratch);
    if (n == NULL || BN_copy(n, RSA_get0_n(key)) == NULL)
        return false;
    BN_set_flags(n, BN_FLG_CONSTTIME);
    BN_BLINDING *fresh = BN_BLINDING_create_param(NULL, RSA_get0_e(key), n, scratch, NULL, NULL);
    const bool drawn =
        fresh != NULL && BN_one(factor) && BN_BLINDING_convert_ex(factor, inverse, fresh, scratch);
    BN_BLINDING_free(fresh);
    return drawn;
}

/* Gives a pair that no other signature uses, and leaves its square for the next. `kept` starts empty. */
static bool next_blinding(RSA *key, const nsgx_rsa_name *name, nsgx_rsa_blinding *kept, BIGNUM *factor,
                          BIGNUM *inverse, BN_CTX *scratch) {
    nsgx_rsa_cache_swap_blinding(name, kept);
    if (kept->uses_left == 0 || kept->clone_depth != nsgx_clone_depth) {
        if (!draw_blinding(key, factor, inverse, scratch))
            return false;
        kept->uses_left = BLINDING_USES;
        kept->clone_depth = nsgx_clone_depth;
    } else if (BN_lebin2bn(kept->factor, NUMBER_SIZE, factor) == NULL ||
               BN_lebin2bn(kept->inverse, NUMBER_SIZE, inverse) == NULL) {
        return false;
    }
    const BIGNUM *n = RSA_get0_n(key);
    BIGNUM *square = BN_CTX_get(scratch);
    if (square == NULL || !BN_mod_sqr(square, factor, n, scratch) ||
        !nsgx_write_number(square, kept->factor, NUMBER_SIZE) || !BN_mod_sqr(square, inverse, n, scratch) ||
        !nsgx_write_number(square, kept->inverse, NUMBER_SIZE))
        return false;
    kept->uses_left--;
    nsgx_rsa_cache_swap_blinding(name, kept);
    return true;
}

/* Multiplies a big-endian block in place, modulo n. */
static bool multiply(uint8_t *block, const BIGNUM *by, const RSA *key, BN_CTX *scratch) {
    const int size = RSA_size(key);
    BIGNUM *number = BN_CTX_get(scratch);
    return number != NULL && BN_bin2bn(block, size, number) != NULL &&
           BN_mod_mul(number, number, by, RSA_get0_n(key), scratch) &&
           BN_bn2binpad(number, block, size) == size;
}

/* EMSA-PKCS1-v1_5: the padding, then a DigestInfo in DER that names SHA-256. */
static bool encode(const sgx_sha256_hash_t digest, uint8_t *block, int size) {
    uint8_t info[19 + SGX_SHA256_HASH_SIZE] = {0x30, 0x31, 0x30, 0x0d, 0x06, 0x09, 0x60, 0x86, 0x48, 0x01,
                                               0x65, 0x03, 0x04, 0x02, 0x01, 0x05, 0x00, 0x04, 0x20};
    memcpy(info + sizeof info - SGX_SHA256_HASH_SIZE, digest, SGX_SHA256_HASH_SIZE);
    return RSA_padding_add_PKCS1_type_1(block, size, info, sizeof info) == 1;
}

/* OpenSSL's own blinding lives and dies with the RSA object, and costs too much to draw for each call. */
static bool sign_blinded(const sgx_sha256_hash_t digest, RSA *key, const nsgx_rsa_name *name,
                         workspace *work) {
    BN_CTX *scratch = BN_CTX_new();
    if (scratch == NULL)
        return false;
    BN_CTX_start(scratch);
    BIGNUM *factor = BN_CTX_get(scratch);
    BIGNUM *inverse = BN_CTX_get(scratch);
    const int size = RSA_size(key);
    const bool made = inverse != NULL && encode(digest, work->block, size) &&
                      next_blinding(key, name, &work->blinding, factor, inverse, scratch) &&
                      multiply(work->block, factor, key, scratch) &&
                      RSA_private_encrypt(size, work->block, work->result, key, RSA_NO_PADDING) == size &&
                      multiply(work->result, inverse, key, scratch);
    BN_CTX_end(scratch);
    BN_CTX_free(scratch);
    /* A result that is wrong modulo one prime gives away the other. */
    return made &&
           RSA_verify(NID_sha256, digest, SGX_SHA256_HASH_SIZE, work->result, (unsigned)size, key) == 1;
}

static bool find_factors(const RSA *key, const key_hash *hash, workspace *work) {
    if (!nsgx_rsa_factor(key, &work->factors) || !encrypt_factors(work, hash))
        return false;
    nsgx_rsa_cache_store(&hash->name, &work->encrypted);
    return true;
}

static bool sign_as_planned(const sgx_sha256_hash_t digest, const sgx_rsa3072_key_t *key,
                            const key_hash *hash, workspace *work) {
    const nsgx_rsa_plan plan = nsgx_rsa_cache_look_up(&hash->name, &work->encrypted);
    if (plan == NSGX_RSA_NO_FACTORS)
        return false;
    RSA *signer = nsgx_rsa_key(key->mod, sizeof key->mod, key->e, sizeof key->e, key->d, sizeof key->d);
    const bool is_new = plan == NSGX_RSA_FIND_FACTORS;
    const bool has_factors =
        signer != NULL && (is_new ? find_factors(signer, hash, work) : decrypt_factors(work, hash));
    if (is_new && !has_factors && nsgx_take_allocation_failure()) /* no fault of the key's */
        nsgx_rsa_cache_forget(&hash->name);
    const bool made =
        has_factors && add_factors(signer, &work->factors) && sign_blinded(digest, signer, &hash->name, work);
    RSA_free(signer);
    return made;
}

bool nsgx_rsa_sign_by_crt(const sgx_sha256_hash_t digest, const sgx_rsa3072_key_t *key,
                          sgx_rsa3072_signature_t signature) {
    if (key->e[0] % 2 == 0) /* left unset, as Intel's library allows */
        return false;
    key_hash hash;
    sgx_sha256_msg((const uint8_t *)key, sizeof *key, &hash.hash);
    workspace *work = OPENSSL_zalloc(sizeof *work);
    const bool made = work != NULL && sign_as_planned(digest, key, &hash, work);
    if (made)
        memcpy(signature, work->result, sizeof work->result);
    OPENSSL_free(work);
    nsgx_wipe(&hash, sizeof hash);
    nsgx_take_allocation_failure(); /* signing with d may still fit */
    return made;
}
