/* P-256 keys and key agreement. */
#include "p256.h"

#include "arguments.h"
#include "openssl_support.h"

#include <openssl/obj_mac.h>

#include <string.h>

const EC_GROUP *nsgx_p256(void) {
    static EC_GROUP *shared;
    EC_GROUP *curve = __atomic_load_n(&shared, __ATOMIC_ACQUIRE);
    if (curve != NULL)
        return curve;
    EC_GROUP *made = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    if (made == NULL ||
        __atomic_compare_exchange_n(&shared, &curve, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return made;
    EC_GROUP_free(made);
    return curve;
}

BIGNUM *nsgx_p256_read_private(const EC_GROUP *curve, const sgx_ec256_private_t *key) {
    BIGNUM *scalar = nsgx_read_secret_number(key->r, sizeof key->r);
    if (scalar != NULL && !BN_is_zero(scalar) && BN_cmp(scalar, EC_GROUP_get0_order(curve)) < 0)
        return scalar;
    BN_free(scalar);
    return NULL;
}

sgx_status_t nsgx_p256_read_public(const EC_GROUP *curve, const sgx_ec256_public_t *key, EC_POINT **point) {
    const BIGNUM *prime = EC_GROUP_get0_field(curve);
    BIGNUM *x = nsgx_read_number(key->gx, sizeof key->gx);
    BIGNUM *y = nsgx_read_number(key->gy, sizeof key->gy);
    const bool reduced = x != NULL && y != NULL && BN_cmp(x, prime) < 0 && BN_cmp(y, prime) < 0;
    *point = reduced ? EC_POINT_new(curve) : NULL;
    if (*point != NULL &&
        !EC_POINT_set_affine_coordinates(curve, *point, x, y, NULL)) { /* checks the equation */
        EC_POINT_free(*point);
        *point = NULL;
    }
    BN_free(x);
    BN_free(y);
    return reduced ? SGX_SUCCESS : SGX_ERROR_INVALID_PARAMETER;
}

/* Multiplies `point`, or the base point if that is null. `y_bytes` may be null. */
static bool multiply(const EC_GROUP *curve, const BIGNUM *scalar, const EC_POINT *point, uint8_t *x_bytes,
                     uint8_t *y_bytes) {
    EC_POINT *product = EC_POINT_new(curve);
    BIGNUM *x = BN_new();
    BIGNUM *y = BN_new();
    const bool done = scalar != NULL && product != NULL && x != NULL && y != NULL &&
                      (point == NULL ? EC_POINT_mul(curve, product, scalar, NULL, NULL, NULL)
                                     : EC_POINT_mul(curve, product, NULL, point, scalar, NULL)) &&
                      EC_POINT_get_affine_coordinates(curve, product, x, y, NULL) &&
                      nsgx_write_number(x, x_bytes, SGX_ECP256_KEY_SIZE) &&
                      (y_bytes == NULL || nsgx_write_number(y, y_bytes, SGX_ECP256_KEY_SIZE));
    EC_POINT_free(product);
    BN_free(x);
    BN_free(y);
    return done;
}

sgx_status_t sgx_ecc256_open_context(sgx_ecc_state_handle_t *context) {
    if (context == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    *context = (void *)nsgx_p256();
    return nsgx_openssl_outcome(nsgx_status_of(*context != NULL));
}

sgx_status_t sgx_ecc256_close_context(sgx_ecc_state_handle_t context) {
    return context == NULL ? SGX_ERROR_INVALID_PARAMETER : SGX_SUCCESS;
}

sgx_status_t sgx_ecc256_create_key_pair(sgx_ec256_private_t *private_key, sgx_ec256_public_t *public_key,
                                        sgx_ecc_state_handle_t context) {
    if (private_key == NULL || public_key == NULL || context == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    BIGNUM *scalar = BN_new();
    bool done = scalar != NULL;
    while (done && BN_is_zero(scalar)) {
        BN_set_flags(scalar, BN_FLG_CONSTTIME);
        done = BN_priv_rand_range(scalar, EC_GROUP_get0_order(context));
    }
    done = done && multiply(context, scalar, NULL, public_key->gx, public_key->gy) &&
           nsgx_write_number(scalar, private_key->r, sizeof private_key->r);
    BN_free(scalar);
    return nsgx_openssl_outcome(nsgx_status_of(done));
}

sgx_status_t sgx_ecc256_calculate_pub_from_priv(const sgx_ec256_private_t *private_key,
                                                sgx_ec256_public_t *public_key) {
    if (private_key == NULL || public_key == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    const EC_GROUP *curve = nsgx_p256();
    BIGNUM *scalar = curve == NULL ? NULL : nsgx_p256_read_private(curve, private_key);
    const bool done = scalar != NULL && multiply(curve, scalar, NULL, public_key->gx, public_key->gy);
    if (!done)
        memset(public_key, 0, sizeof *public_key);
    BN_free(scalar);
    return nsgx_openssl_outcome(nsgx_status_of(done));
}

sgx_status_t sgx_calculate_ecdsa_priv_key(const unsigned char *seed, int seed_size,
                                          const unsigned char *order_less_one, int order_size,
                                          unsigned char *key, int key_size) {
    if (!is_filled_buffer(seed, seed_size) || !is_filled_buffer(order_less_one, order_size) ||
        !is_filled_buffer(key, key_size))
        return SGX_ERROR_INVALID_PARAMETER;
    BN_CTX *scratch = BN_CTX_new();
    BIGNUM *number = nsgx_read_secret_number(seed, seed_size);
    BIGNUM *modulus = nsgx_read_number(order_less_one, order_size);
    const bool done = order_size == SGX_ECP256_KEY_SIZE && key_size >= order_size && scratch != NULL &&
                      number != NULL && modulus != NULL && BN_mod(number, number, modulus, scratch) &&
                      BN_add_word(number, 1) && BN_bn2binpad(number, key, order_size) == order_size;
    if (!done)
        memset(key, 0, (size_t)key_size);
    BN_CTX_free(scratch);
    BN_free(number);
    BN_free(modulus);
    return nsgx_openssl_outcome(nsgx_status_of(done));
}

sgx_status_t sgx_ecc256_check_point(const sgx_ec256_public_t *point, sgx_ecc_state_handle_t context,
                                    int *valid) {
    if (point == NULL || context == NULL || valid == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    EC_POINT *read = NULL;
    const sgx_status_t status = nsgx_p256_read_public(context, point, &read);
    *valid = read != NULL;
    EC_POINT_free(read);
    return nsgx_openssl_outcome(status);
}

sgx_status_t sgx_ecc256_compute_shared_dhkey(const sgx_ec256_private_t *private_key,
                                             const sgx_ec256_public_t *peer, sgx_ec256_dh_shared_t *shared,
                                             sgx_ecc_state_handle_t context) {
    if (private_key == NULL || peer == NULL || shared == NULL || context == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    EC_POINT *point = NULL;
    nsgx_p256_read_public(context, peer, &point);
    if (point == NULL)
        return nsgx_openssl_outcome(SGX_ERROR_INVALID_PARAMETER);
    BIGNUM *scalar = nsgx_p256_read_private(context, private_key);
    const bool done = multiply(context, scalar, point, shared->s, NULL);
    BN_free(scalar);
    EC_POINT_free(point);
    return nsgx_openssl_outcome(nsgx_status_of(done));
}
