/* Cryptography inside an enclave (libsgx_tcrypto).
 *
 * Numbers in keys, curve points and ECDSA signatures are little-endian. Digests, RSA signatures and RSA
 * ciphertexts are byte strings in their standard order. A null pointer or a size out of range gives
 * SGX_ERROR_INVALID_PARAMETER; functions that allocate may give SGX_ERROR_OUT_OF_MEMORY. */
#ifndef _SGX_TCRYPTO_H_
#define _SGX_TCRYPTO_H_

#include <stdlib.h>

#include "sgx.h"
#include "sgx_defs.h"

NSGX_BEGIN_C

/* ---- Hashes ----
 *
 * _msg hashes one buffer. Otherwise: _init makes a handle, _update adds data, _get_hash gives the digest
 * so far (more data may follow), and _close wipes and frees the handle. */

#define SGX_SHA1_HASH_SIZE 20
#define SGX_SHA256_HASH_SIZE 32
#define SGX_SHA384_HASH_SIZE 48

typedef void *sgx_sha_state_handle_t;
typedef uint8_t sgx_sha1_hash_t[SGX_SHA1_HASH_SIZE];
typedef uint8_t sgx_sha256_hash_t[SGX_SHA256_HASH_SIZE];
typedef uint8_t sgx_sha384_hash_t[SGX_SHA384_HASH_SIZE];

sgx_status_t sgx_sha1_msg(const uint8_t *data, uint32_t size, sgx_sha1_hash_t *digest);
sgx_status_t sgx_sha1_init(sgx_sha_state_handle_t *handle);
sgx_status_t sgx_sha1_update(const uint8_t *data, size_t size, sgx_sha_state_handle_t handle);
sgx_status_t sgx_sha1_get_hash(sgx_sha_state_handle_t handle, sgx_sha1_hash_t *digest);
sgx_status_t sgx_sha1_close(sgx_sha_state_handle_t handle);

sgx_status_t sgx_sha256_msg(const uint8_t *data, uint32_t size, sgx_sha256_hash_t *digest);
sgx_status_t sgx_sha256_init(sgx_sha_state_handle_t *handle);
sgx_status_t sgx_sha256_update(const uint8_t *data, uint32_t size, sgx_sha_state_handle_t handle);
sgx_status_t sgx_sha256_get_hash(sgx_sha_state_handle_t handle, sgx_sha256_hash_t *digest);
sgx_status_t sgx_sha256_close(sgx_sha_state_handle_t handle);

sgx_status_t sgx_sha384_msg(const uint8_t *data, uint32_t size, sgx_sha384_hash_t *digest);
sgx_status_t sgx_sha384_init(sgx_sha_state_handle_t *handle);
sgx_status_t sgx_sha384_update(const uint8_t *data, uint32_t size, sgx_sha_state_handle_t handle);
sgx_status_t sgx_sha384_get_hash(sgx_sha_state_handle_t handle, sgx_sha384_hash_t *digest);
sgx_status_t sgx_sha384_close(sgx_sha_state_handle_t handle);

/* ---- AES-128-GCM. The IV has 12 bytes and must never repeat under one key ---- */

#define SGX_AESGCM_KEY_SIZE 16
#define SGX_AESGCM_IV_SIZE 12
#define SGX_AESGCM_MAC_SIZE 16

typedef void *sgx_aes_state_handle_t;
typedef uint8_t sgx_aes_gcm_128bit_key_t[SGX_AESGCM_KEY_SIZE];
typedef uint8_t sgx_aes_gcm_128bit_tag_t[SGX_AESGCM_MAC_SIZE];

/* `output` may be `input`. The input or the associated data may be null and empty, but not both. */
sgx_status_t sgx_rijndael128GCM_encrypt(const sgx_aes_gcm_128bit_key_t *key, const uint8_t *input,
                                        uint32_t size, uint8_t *output, const uint8_t *iv, uint32_t iv_size,
                                        const uint8_t *associated, uint32_t associated_size,
                                        sgx_aes_gcm_128bit_tag_t *tag);

/* With a wrong tag, zeroes `output` and gives SGX_ERROR_MAC_MISMATCH. */
sgx_status_t sgx_rijndael128GCM_decrypt(const sgx_aes_gcm_128bit_key_t *key, const uint8_t *input,
                                        uint32_t size, uint8_t *output, const uint8_t *iv, uint32_t iv_size,
                                        const uint8_t *associated, uint32_t associated_size,
                                        const sgx_aes_gcm_128bit_tag_t *tag);

/* Encryption in non-empty pieces of any size. _get_mac gives the tag of all pieces so far. */
sgx_status_t sgx_aes_gcm128_enc_init(const uint8_t *key, const uint8_t *iv, uint32_t iv_size,
                                     const uint8_t *associated, uint32_t associated_size,
                                     sgx_aes_state_handle_t *handle);
sgx_status_t sgx_aes_gcm128_enc_update(uint8_t *input, uint32_t size, uint8_t *output,
                                       sgx_aes_state_handle_t handle);
sgx_status_t sgx_aes_gcm128_enc_get_mac(uint8_t *tag, sgx_aes_state_handle_t handle);
sgx_status_t sgx_aes_gcm_close(sgx_aes_state_handle_t handle);

/* ---- AES-128-CTR ---- */

#define SGX_AESCTR_KEY_SIZE 16

typedef uint8_t sgx_aes_ctr_128bit_key_t[SGX_AESCTR_KEY_SIZE];

/* `counter` is a big-endian block of 16 bytes whose low `counter_bits` (1 to 128) count and wrap. It is
 * advanced once per block, a last partial one included. Input that would reuse a counter is refused. */
sgx_status_t sgx_aes_ctr_encrypt(const sgx_aes_ctr_128bit_key_t *key, const uint8_t *input, uint32_t size,
                                 uint8_t *counter, uint32_t counter_bits, uint8_t *output);
sgx_status_t sgx_aes_ctr_decrypt(const sgx_aes_ctr_128bit_key_t *key, const uint8_t *input, uint32_t size,
                                 uint8_t *counter, uint32_t counter_bits, uint8_t *output);

/* ---- AES-128-CMAC and HMAC-SHA-256. After _final, a handle starts a new message under its key ---- */

#define SGX_CMAC_KEY_SIZE 16
#define SGX_CMAC_MAC_SIZE 16
#define SGX_HMAC256_KEY_SIZE 32
#define SGX_HMAC256_MAC_SIZE 32

typedef void *sgx_cmac_state_handle_t;
typedef uint8_t sgx_cmac_128bit_key_t[SGX_CMAC_KEY_SIZE];
typedef uint8_t sgx_cmac_128bit_tag_t[SGX_CMAC_MAC_SIZE];
typedef void *sgx_hmac_state_handle_t;
typedef uint8_t sgx_hmac_256bit_key_t[SGX_HMAC256_KEY_SIZE];
typedef uint8_t sgx_hmac_256bit_tag_t[SGX_HMAC256_MAC_SIZE];

sgx_status_t sgx_rijndael128_cmac_msg(const sgx_cmac_128bit_key_t *key, const uint8_t *data, uint32_t size,
                                      sgx_cmac_128bit_tag_t *tag);
sgx_status_t sgx_cmac128_init(const sgx_cmac_128bit_key_t *key, sgx_cmac_state_handle_t *handle);
sgx_status_t sgx_cmac128_update(const uint8_t *data, uint32_t size, sgx_cmac_state_handle_t handle);
sgx_status_t sgx_cmac128_final(sgx_cmac_state_handle_t handle, sgx_cmac_128bit_tag_t *tag);
sgx_status_t sgx_cmac128_close(sgx_cmac_state_handle_t handle);

/* Every size must be positive. A tag of under 32 bytes is truncated; a longer one is an error. */
sgx_status_t sgx_hmac_sha256_msg(const unsigned char *data, int size, const unsigned char *key, int key_size,
                                 unsigned char *tag, int tag_size);
sgx_status_t sgx_hmac256_init(const unsigned char *key, int key_size, sgx_hmac_state_handle_t *handle);
sgx_status_t sgx_hmac256_update(const uint8_t *data, int size, sgx_hmac_state_handle_t handle);
sgx_status_t sgx_hmac256_final(unsigned char *tag, int tag_size, sgx_hmac_state_handle_t handle);
sgx_status_t sgx_hmac256_close(sgx_hmac_state_handle_t handle);

/* ---- The NIST P-256 curve ---- */

#define SGX_ECP256_KEY_SIZE 32
#define SGX_NISTP_ECP256_KEY_SIZE (SGX_ECP256_KEY_SIZE / sizeof(uint32_t))

typedef void *sgx_ecc_state_handle_t;

typedef struct _sgx_ec256_private_t {
    uint8_t r[SGX_ECP256_KEY_SIZE];
} sgx_ec256_private_t;

typedef struct _sgx_ec256_public_t {
    uint8_t gx[SGX_ECP256_KEY_SIZE];
    uint8_t gy[SGX_ECP256_KEY_SIZE];
} sgx_ec256_public_t;

/* The x coordinate of the shared point. */
typedef struct _sgx_ec256_dh_shared_t {
    uint8_t s[SGX_ECP256_KEY_SIZE];
} sgx_ec256_dh_shared_t;

/* x and y hold ECDSA's r and s. */
typedef struct _sgx_ec256_signature_t {
    uint32_t x[SGX_NISTP_ECP256_KEY_SIZE];
    uint32_t y[SGX_NISTP_ECP256_KEY_SIZE];
} sgx_ec256_signature_t;

/* Verification gives only the first or the last of these. */
typedef enum {
    SGX_EC_VALID = 0,
    SGX_EC_COMPOSITE_BASE = 1,
    SGX_EC_COMPLICATED_BASE = 2,
    SGX_EC_IS_ZERO_DISCRIMINANT = 3,
    SGX_EC_COMPOSITE_ORDER = 4,
    SGX_EC_INVALID_ORDER = 5,
    SGX_EC_IS_WEAK_MOV = 6,
    SGX_EC_IS_WEAK_SSA = 7,
    SGX_EC_IS_SUPER_SINGULAR = 8,
    SGX_EC_INVALID_PRIVATE_KEY = 9,
    SGX_EC_INVALID_PUBLIC_KEY = 10,
    SGX_EC_INVALID_KEY_PAIR = 11,
    SGX_EC_POINT_OUT_OF_GROUP = 12,
    SGX_EC_POINT_IS_AT_INFINITY = 13,
    SGX_EC_POINT_IS_NOT_VALID = 14,
    SGX_EC_POINT_IS_EQUAL = 15,
    SGX_EC_POINT_IS_NOT_EQUAL = 16,
    SGX_EC_INVALID_SIGNATURE = 17
} sgx_generic_ecresult_t;

/* A context holds the curve's parameters and no secret. */
sgx_status_t sgx_ecc256_open_context(sgx_ecc_state_handle_t *context);
sgx_status_t sgx_ecc256_close_context(sgx_ecc_state_handle_t context);

sgx_status_t sgx_ecc256_create_key_pair(sgx_ec256_private_t *private_key, sgx_ec256_public_t *public_key,
                                        sgx_ecc_state_handle_t context);
sgx_status_t sgx_ecc256_calculate_pub_from_priv(const sgx_ec256_private_t *private_key,
                                                sgx_ec256_public_t *public_key);

/* Makes the key (seed mod order_less_one) + 1. Both inputs are little-endian, the second of 32 bytes;
 * the 32 bytes of the result are BIG-endian. */
sgx_status_t sgx_calculate_ecdsa_priv_key(const unsigned char *seed, int seed_size,
                                          const unsigned char *order_less_one, int order_size,
                                          unsigned char *key, int key_size);

/* Sets *valid to 1 if the point lies on the curve, else to 0. */
sgx_status_t sgx_ecc256_check_point(const sgx_ec256_public_t *point, sgx_ecc_state_handle_t context,
                                    int *valid);

/* ECDH. A peer's key that is not on the curve is an invalid parameter. */
sgx_status_t sgx_ecc256_compute_shared_dhkey(const sgx_ec256_private_t *private_key,
                                             const sgx_ec256_public_t *peer, sgx_ec256_dh_shared_t *shared,
                                             sgx_ecc_state_handle_t context);

/* ECDSA with SHA-256, over non-empty data. A bad signature is not an error: check *result. */
sgx_status_t sgx_ecdsa_sign(const uint8_t *data, uint32_t size, const sgx_ec256_private_t *private_key,
                            sgx_ec256_signature_t *signature, sgx_ecc_state_handle_t context);
sgx_status_t sgx_ecdsa_verify(const uint8_t *data, uint32_t size, const sgx_ec256_public_t *public_key,
                              const sgx_ec256_signature_t *signature, uint8_t *result,
                              sgx_ecc_state_handle_t context);
sgx_status_t sgx_ecdsa_verify_hash(const uint8_t *digest, const sgx_ec256_public_t *public_key,
                                   const sgx_ec256_signature_t *signature, uint8_t *result,
                                   sgx_ecc_state_handle_t context);

/* ---- RSA-3072 signatures: PKCS #1 v1.5 with SHA-256, over non-empty data ---- */

#define SGX_RSA3072_KEY_SIZE 384
#define SGX_RSA3072_PRI_EXP_SIZE 384
#define SGX_RSA3072_PUB_EXP_SIZE 4

typedef uint8_t sgx_rsa3072_signature_t[SGX_RSA3072_KEY_SIZE];

typedef struct _sgx_rsa3072_key_t {
    uint8_t mod[SGX_RSA3072_KEY_SIZE];
    uint8_t d[SGX_RSA3072_PRI_EXP_SIZE];
    uint8_t e[SGX_RSA3072_PUB_EXP_SIZE];
} sgx_rsa3072_key_t;

typedef struct _sgx_rsa3072_public_key_t {
    uint8_t mod[SGX_RSA3072_KEY_SIZE];
    uint8_t exp[SGX_RSA3072_PUB_EXP_SIZE];
} sgx_rsa3072_public_key_t;

typedef enum {
    SGX_RSA_VALID = 0,
    SGX_RSA_INVALID_SIGNATURE = 1
} sgx_rsa_result_t;

/* If e is set, a key's second signature is slower and its later ones are several times faster. */
sgx_status_t sgx_rsa3072_sign(const uint8_t *data, uint32_t size, const sgx_rsa3072_key_t *key,
                              sgx_rsa3072_signature_t *signature);

/* As above; given a public key, it also checks the signature before releasing it. */
sgx_status_t sgx_rsa3072_sign_ex(const uint8_t *data, uint32_t size, const sgx_rsa3072_key_t *key,
                                 const sgx_rsa3072_public_key_t *public_key,
                                 sgx_rsa3072_signature_t *signature);

/* A bad signature is not an error: check *result. */
sgx_status_t sgx_rsa3072_verify(const uint8_t *data, uint32_t size,
                                const sgx_rsa3072_public_key_t *public_key,
                                const sgx_rsa3072_signature_t *signature, sgx_rsa_result_t *result);

/* ---- RSA encryption: OAEP with SHA-256 and no label. Sizes are in bytes ---- */

#define N_SIZE_IN_BYTES 384
#define D_SIZE_IN_BYTES 384
#define E_SIZE_IN_BYTES 4
#define P_SIZE_IN_BYTES 192
#define Q_SIZE_IN_BYTES 192
#define DMP1_SIZE_IN_BYTES 192
#define DMQ1_SIZE_IN_BYTES 192
#define IQMP_SIZE_IN_BYTES 192

#define N_SIZE_IN_UINT (N_SIZE_IN_BYTES / sizeof(uint32_t))
#define D_SIZE_IN_UINT (D_SIZE_IN_BYTES / sizeof(uint32_t))
#define E_SIZE_IN_UINT (E_SIZE_IN_BYTES / sizeof(uint32_t))
#define P_SIZE_IN_UINT (P_SIZE_IN_BYTES / sizeof(uint32_t))
#define Q_SIZE_IN_UINT (Q_SIZE_IN_BYTES / sizeof(uint32_t))
#define DMP1_SIZE_IN_UINT (DMP1_SIZE_IN_BYTES / sizeof(uint32_t))
#define DMQ1_SIZE_IN_UINT (DMQ1_SIZE_IN_BYTES / sizeof(uint32_t))
#define IQMP_SIZE_IN_UINT (IQMP_SIZE_IN_BYTES / sizeof(uint32_t))

/* Room for the parts of a 3072-bit key. */
typedef struct _rsa_params_t {
    uint32_t n[N_SIZE_IN_UINT];
    uint32_t e[E_SIZE_IN_UINT];
    uint32_t d[D_SIZE_IN_UINT];
    uint32_t p[P_SIZE_IN_UINT];
    uint32_t q[Q_SIZE_IN_UINT];
    uint32_t dmp1[DMP1_SIZE_IN_UINT];
    uint32_t dmq1[DMQ1_SIZE_IN_UINT];
    uint32_t iqmp[IQMP_SIZE_IN_UINT];
} rsa_params_t;

typedef enum {
    SGX_RSA_PRIVATE_KEY = 0,
    SGX_RSA_PUBLIC_KEY = 1
} sgx_rsa_key_type_t;

/* `e` brings the exponent wanted and returns the one used. n and d take `n_size` bytes, the rest half. */
sgx_status_t sgx_create_rsa_key_pair(int n_size, int e_size, unsigned char *n, unsigned char *d,
                                     unsigned char *e, unsigned char *p, unsigned char *q,
                                     unsigned char *dmp1, unsigned char *dmq1, unsigned char *iqmp);

/* Each makes a key object, for sgx_free_rsa_key. One from factors (priv2) decrypts fastest. */
sgx_status_t sgx_create_rsa_pub1_key(int n_size, int e_size, const unsigned char *n, const unsigned char *e,
                                     void **key);
sgx_status_t sgx_create_rsa_priv1_key(int n_size, int e_size, int d_size, const unsigned char *n,
                                      const unsigned char *e, const unsigned char *d, void **key);
sgx_status_t sgx_create_rsa_priv2_key(int n_size, int e_size, const unsigned char *e, const unsigned char *p,
                                      const unsigned char *q, const unsigned char *dmp1,
                                      const unsigned char *dmq1, const unsigned char *iqmp, void **key);
sgx_status_t sgx_free_rsa_key(void *key, sgx_rsa_key_type_t type, int n_size, int e_size);

/* *output_size brings the room, at least the size of the modulus, and returns the size used. With a null
 * `output` it returns the room needed. */
sgx_status_t sgx_rsa_pub_encrypt_sha256(const void *key, unsigned char *output, size_t *output_size,
                                        const unsigned char *input, size_t input_size);
sgx_status_t sgx_rsa_priv_decrypt_sha256(const void *key, unsigned char *output, size_t *output_size,
                                         const unsigned char *input, size_t input_size);

NSGX_END_C

#endif
