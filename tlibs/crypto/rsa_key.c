#include "rsa_key.h"

#include "arguments.h"
#include "openssl_support.h"
#include "secret.h"

#include <sgx_tcrypto.h>

enum {
    MAX_MODULUS_SIZE = OPENSSL_RSA_MAX_MODULUS_BITS / 8
};

sgx_status_t nsgx_rsa_outcome(sgx_status_t status) {
    nsgx_wipe_deep_stack();
    return nsgx_openssl_outcome(status);
}

/* Takes the numbers, even when it fails. */
static RSA *assemble(BIGNUM *n, BIGNUM *e, BIGNUM *d) {
    RSA *key = RSA_new();
    if (key != NULL && n != NULL && BN_is_odd(n) && BN_num_bytes(n) <= MAX_MODULUS_SIZE &&
        RSA_set0_key(key, n, e, d))
        return key;
    RSA_free(key);
    BN_free(n);
    BN_free(e);
    BN_free(d);
    return NULL;
}

static RSA *discard(RSA *key) {
    RSA_free(key);
    return NULL;
}

RSA *nsgx_rsa_key(const uint8_t *n, int n_size, const uint8_t *e, int e_size, const uint8_t *d, int d_size) {
    RSA *key = assemble(nsgx_read_number(n, n_size), nsgx_read_number(e, e_size),
                        d == NULL ? NULL : nsgx_read_secret_number(d, d_size));
    if (key == NULL)
        return NULL;
    const BIGNUM *exponent = d == NULL ? RSA_get0_e(key) : RSA_get0_d(key);
    if (exponent == NULL || BN_is_zero(exponent))
        return discard(key);
    /* Intel's library never reads e beside d, so callers leave it unset; blinding would need it right. The
     * exponentiation itself takes constant time. */
    if (d != NULL)
        RSA_set_flags(key, RSA_FLAG_NO_BLINDING);
    return key;
}

static sgx_status_t hand_out(RSA *made, void **key) {
    const sgx_status_t status = nsgx_rsa_outcome(nsgx_status_of(made != NULL));
    if (status == SGX_SUCCESS)
        *key = made;
    else
        RSA_free(made);
    return status;
}

sgx_status_t sgx_create_rsa_pub1_key(int n_size, int e_size, const unsigned char *n, const unsigned char *e,
                                     void **key) {
    if (!is_filled_buffer(n, n_size) || !is_filled_buffer(e, e_size) || key == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    return hand_out(nsgx_rsa_key(n, n_size, e, e_size, NULL, 0), key);
}

sgx_status_t sgx_create_rsa_priv1_key(int n_size, int e_size, int d_size, const unsigned char *n,
                                      const unsigned char *e, const unsigned char *d, void **key) {
    if (!is_filled_buffer(n, n_size) || !is_filled_buffer(e, e_size) || !is_filled_buffer(d, d_size) ||
        key == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    return hand_out(nsgx_rsa_key(n, n_size, e, e_size, d, d_size), key);
}

/* The public exponent, with which OpenSSL blinds and checks each result. Intel's library ignores the one
 * that it is given, so ours is used only if it undoes dmp1, and is computed from dmp1 otherwise. */
static BIGNUM *public_exponent(const uint8_t *given, int given_size, const BIGNUM *p, const BIGNUM *dmp1,
                               BN_CTX *scratch) {
    BIGNUM *e = is_filled_buffer(given, given_size) ? nsgx_read_number(given, given_size) : BN_new();
    BIGNUM *p_less_one = BN_dup(p);
    BIGNUM *product = BN_new();
    bool found = e != NULL && p_less_one != NULL && product != NULL && BN_sub_word(p_less_one, 1);
    if (found) {
        BN_set_flags(p_less_one, BN_FLG_CONSTTIME);
        found = BN_mod_mul(product, e, dmp1, p_less_one, scratch) &&
                (BN_is_one(product) || BN_mod_inverse(e, dmp1, p_less_one, scratch) != NULL);
    }
    BN_free(p_less_one);
    BN_free(product);
    if (found)
        return e;
    BN_free(e);
    return NULL;
}

static BIGNUM *product_of(const BIGNUM *p, const BIGNUM *q, BN_CTX *scratch) {
    BIGNUM *n = BN_new();
    if (n != NULL && BN_mul(n, p, q, scratch))
        return n;
    BN_free(n);
    return NULL;
}

sgx_status_t sgx_create_rsa_priv2_key(int n_size, int e_size, const unsigned char *e, const unsigned char *p,
                                      const unsigned char *q, const unsigned char *dmp1,
                                      const unsigned char *dmq1, const unsigned char *iqmp, void **key) {
    if (n_size <= 0 || p == NULL || q == NULL || dmp1 == NULL || dmq1 == NULL || iqmp == NULL || key == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    enum {
        P,
        Q,
        DMP1,
        DMQ1,
        IQMP,
        PARTS
    };
    const uint8_t *const bytes[PARTS] = {p, q, dmp1, dmq1, iqmp};
    BIGNUM *parts[PARTS];
    BN_CTX *scratch = BN_CTX_new();
    bool complete = scratch != NULL;
    for (int i = 0; i < PARTS; i++) {
        parts[i] = nsgx_read_secret_number(bytes[i], n_size / 2);
        complete = complete && parts[i] != NULL && !BN_is_zero(parts[i]);
    }

    /* OpenSSL falls back on d when a result fails its check. Zero makes that result 1, which no padding fits.
     */
    RSA *made = NULL;
    if (complete)
        made = assemble(product_of(parts[P], parts[Q], scratch),
                        public_exponent(e, e_size, parts[P], parts[DMP1], scratch), BN_new());
    if (made != NULL) {
        RSA_set0_factors(made, parts[P], parts[Q]);
        RSA_set0_crt_params(made, parts[DMP1], parts[DMQ1], parts[IQMP]);
    } else {
        for (int i = 0; i < PARTS; i++)
            BN_free(parts[i]);
    }
    BN_CTX_free(scratch);
    return hand_out(made, key);
}

sgx_status_t sgx_free_rsa_key(void *key, sgx_rsa_key_type_t type, int n_size, int e_size) {
    RSA_free(key);
    return SGX_SUCCESS;
}

sgx_status_t sgx_create_rsa_key_pair(int n_size, int e_size, unsigned char *n, unsigned char *d,
                                     unsigned char *e, unsigned char *p, unsigned char *q,
                                     unsigned char *dmp1, unsigned char *dmq1, unsigned char *iqmp) {
    if (!is_filled_buffer(n, n_size) || !is_filled_buffer(e, e_size) || d == NULL || p == NULL || q == NULL ||
        dmp1 == NULL || dmq1 == NULL || iqmp == NULL)
        return SGX_ERROR_INVALID_PARAMETER;
    const int half = n_size / 2;
    BIGNUM *exponent = nsgx_read_number(e, e_size);
    RSA *key = RSA_new();
    const bool done =
        n_size <= MAX_MODULUS_SIZE && exponent != NULL && BN_is_odd(exponent) && !BN_is_one(exponent) &&
        key != NULL && RSA_generate_key_ex(key, n_size * 8, exponent, NULL) == 1 &&
        nsgx_write_number(RSA_get0_n(key), n, n_size) && nsgx_write_number(RSA_get0_d(key), d, n_size) &&
        nsgx_write_number(RSA_get0_p(key), p, half) && nsgx_write_number(RSA_get0_q(key), q, half) &&
        nsgx_write_number(RSA_get0_dmp1(key), dmp1, half) &&
        nsgx_write_number(RSA_get0_dmq1(key), dmq1, half) &&
        nsgx_write_number(RSA_get0_iqmp(key), iqmp, half);
    RSA_free(key);
    BN_free(exponent);
    return nsgx_rsa_outcome(nsgx_status_of(done));
}
