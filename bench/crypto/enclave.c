#include "crypto_bench_t.h"
#include "operations.h"

#include <sgx_tseal.h>

#include <string.h>

static uint8_t input[BLOCK_SIZE];
static uint8_t output[BLOCK_SIZE];
static const sgx_aes_gcm_128bit_key_t aes_key = {1};

static sgx_ecc_state_handle_t curve;
static sgx_ec256_private_t ec_private;
static sgx_ec256_public_t ec_public;
static sgx_ec256_signature_t ec_signature;

static sgx_rsa3072_key_t rsa_private;
static sgx_rsa3072_public_key_t rsa_public;
static sgx_rsa3072_signature_t rsa_signature;
static void *rsa_factors;
static uint8_t rsa_encrypted[N_SIZE_IN_BYTES];

static _Alignas(sgx_sealed_data_t) uint8_t blob[sizeof(sgx_sealed_data_t) + MESSAGE_SIZE];

#define BYTES(part) ((const uint8_t *)rsa->part)

sgx_status_t prepare(const rsa_params_t *rsa) {
    memcpy(rsa_private.mod, rsa->n, sizeof rsa->n);
    memcpy(rsa_private.d, rsa->d, sizeof rsa->d);
    memcpy(rsa_private.e, rsa->e, sizeof rsa->e);
    memcpy(rsa_public.mod, rsa->n, sizeof rsa->n);
    memcpy(rsa_public.exp, rsa->e, sizeof rsa->e);
    void *encrypter = NULL;
    size_t size = sizeof rsa_encrypted;
    const int failed =
        sgx_ecc256_open_context(&curve) || sgx_ecc256_create_key_pair(&ec_private, &ec_public, curve) ||
        sgx_create_rsa_pub1_key(N_SIZE_IN_BYTES, E_SIZE_IN_BYTES, BYTES(n), BYTES(e), &encrypter) ||
        sgx_rsa_pub_encrypt_sha256(encrypter, rsa_encrypted, &size, input, MESSAGE_SIZE) ||
        sgx_create_rsa_priv2_key(N_SIZE_IN_BYTES, E_SIZE_IN_BYTES, BYTES(e), BYTES(p), BYTES(q), BYTES(dmp1),
                                 BYTES(dmq1), BYTES(iqmp), &rsa_factors);
    return failed ? SGX_ERROR_UNEXPECTED : SGX_SUCCESS;
}

/* Verifying and unsealing use what signing and sealing left. */
static sgx_status_t perform(enum operation operation) {
    uint8_t ec_result = SGX_EC_INVALID_SIGNATURE;
    sgx_rsa_result_t rsa_result = SGX_RSA_INVALID_SIGNATURE;
    size_t size = sizeof output;
    uint32_t room = MESSAGE_SIZE;
    sgx_aes_gcm_128bit_tag_t tag;
    switch (operation) {
    case AES_GCM:
        return sgx_rijndael128GCM_encrypt(&aes_key, input, BLOCK_SIZE, output, input, 12, NULL, 0, &tag);
    case SHA_256:
        return sgx_sha256_msg(input, BLOCK_SIZE, (sgx_sha256_hash_t *)output);
    case ECDSA_SIGN:
        return sgx_ecdsa_sign(input, MESSAGE_SIZE, &ec_private, &ec_signature, curve);
    case ECDSA_VERIFY:
        sgx_ecdsa_verify(input, MESSAGE_SIZE, &ec_public, &ec_signature, &ec_result, curve);
        return ec_result == SGX_EC_VALID ? SGX_SUCCESS : SGX_ERROR_INVALID_SIGNATURE;
    case RSA_DECRYPT:
        return sgx_rsa_priv_decrypt_sha256(rsa_factors, output, &size, rsa_encrypted, sizeof rsa_encrypted);
    case RSA_SIGN:
        return sgx_rsa3072_sign(input, MESSAGE_SIZE, &rsa_private, &rsa_signature);
    case RSA_VERIFY:
        sgx_rsa3072_verify(input, MESSAGE_SIZE, &rsa_public, &rsa_signature, &rsa_result);
        return rsa_result == SGX_RSA_VALID ? SGX_SUCCESS : SGX_ERROR_INVALID_SIGNATURE;
    case SEAL:
        return sgx_seal_data(0, NULL, MESSAGE_SIZE, input, sizeof blob, (sgx_sealed_data_t *)blob);
    case UNSEAL:
        return sgx_unseal_data((const sgx_sealed_data_t *)blob, NULL, NULL, output, &room);
    }
    return SGX_ERROR_INVALID_PARAMETER;
}

sgx_status_t repeat(int operation, size_t count) {
    sgx_status_t status = SGX_SUCCESS;
    for (size_t done = 0; done < count && status == SGX_SUCCESS; done++)
        status = perform(operation);
    return status;
}
