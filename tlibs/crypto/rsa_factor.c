/* e * d - 1 is a multiple of the order of every unit modulo n. So a random base, raised to its odd part and
 * then squared again and again, reaches 1. At least half of the time, the value before that is 1 modulo one
 * prime and -1 modulo the other, and a gcd separates them.
 *
 * The arithmetic is OpenSSL's constant-time kind. The numbers of tries and of squarings vary; they tell only
 * how often 2 divides e * d - 1, p - 1 and q - 1. */
#include "rsa_factor.h"

#include "openssl_support.h"

enum {
    MAX_TRIES = 24
};

typedef enum {
    FOUND,
    UNLUCKY,
    FAILED
} attempt;

/* Once this has given null it keeps doing so, so checking the last one is enough. */
static BIGNUM *secret_from(BN_CTX *scratch) {
    BIGNUM *number = BN_CTX_get(scratch);
    if (number != NULL)
        BN_set_flags(number, BN_FLG_CONSTTIME);
    return number;
}

/* Squares `root` until its square is 1, and makes it one more than that root. */
static attempt square_to_one(BIGNUM *root, BIGNUM *square, int twos, const BIGNUM *n, BN_CTX *scratch) {
    if (BN_is_one(root))
        return UNLUCKY;
    for (int i = 0; i < twos; i++) {
        if (!BN_mod_sqr(square, root, n, scratch))
            return FAILED;
        if (BN_is_one(square)) {
            if (!BN_add_word(root, 1))
                return FAILED;
            return BN_cmp(root, n) == 0 ? UNLUCKY : FOUND;
        }
        BN_swap(root, square);
    }
    return FAILED; /* d does not undo e */
}

static bool find_divisor(BIGNUM *divisor, const BIGNUM *order_multiple, const BIGNUM *n, BN_CTX *scratch) {
    int twos = 0;
    while (!BN_is_bit_set(order_multiple, twos))
        twos++;
    BIGNUM *odd_part = secret_from(scratch);
    BIGNUM *base = secret_from(scratch);
    BIGNUM *root = secret_from(scratch);
    if (root == NULL || !BN_rshift(odd_part, order_multiple, twos))
        return false;
    attempt result = UNLUCKY;
    for (int tries = 0; tries < MAX_TRIES && result == UNLUCKY; tries++) {
        if (!BN_priv_rand_range(base, n) ||
            !BN_mod_exp_mont_consttime(root, base, odd_part, n, scratch, NULL))
            return false;
        result = square_to_one(root, base, twos, n, scratch);
    }
    return result == FOUND && BN_gcd(divisor, root, n, scratch);
}

/* Writes a prime and d's residue for it. The divisibility check turns away a product of further primes. */
static bool write_prime(const BIGNUM *prime, const BIGNUM *d, const BIGNUM *order_multiple,
                        uint8_t *prime_bytes, uint8_t *exponent_bytes, BN_CTX *scratch) {
    BIGNUM *order = secret_from(scratch);
    BIGNUM *residue = secret_from(scratch);
    return residue != NULL && BN_sub(order, prime, BN_value_one()) &&
           BN_mod(residue, order_multiple, order, scratch) && BN_is_zero(residue) &&
           BN_mod(residue, d, order, scratch) &&
           nsgx_write_number(prime, prime_bytes, SGX_RSA3072_KEY_SIZE) &&
           nsgx_write_number(residue, exponent_bytes, SGX_RSA3072_KEY_SIZE);
}

/* By Fermat's theorem, since the steps of BN_mod_inverse depend on its operands. */
static bool write_inverse(const BIGNUM *q, const BIGNUM *p, uint8_t *bytes, BN_CTX *scratch) {
    BIGNUM *exponent = secret_from(scratch);
    BIGNUM *inverse = secret_from(scratch);
    BIGNUM *product = secret_from(scratch);
    return product != NULL && BN_copy(exponent, p) != NULL && BN_sub_word(exponent, 2) &&
           BN_mod_exp_mont_consttime(inverse, q, exponent, p, scratch, NULL) &&
           BN_mod_mul(product, inverse, q, p, scratch) && BN_is_one(product) &&
           nsgx_write_number(inverse, bytes, SGX_RSA3072_KEY_SIZE);
}

bool nsgx_rsa_factor(const RSA *key, nsgx_rsa_factors *factors) {
    const BIGNUM *n = RSA_get0_n(key);
    const BIGNUM *d = RSA_get0_d(key);
    BN_CTX *scratch = BN_CTX_new();
    if (scratch == NULL)
        return false;
    BN_CTX_start(scratch);
    BIGNUM *order_multiple = secret_from(scratch);
    BIGNUM *p = secret_from(scratch);
    BIGNUM *q = secret_from(scratch);
    const bool found = q != NULL && BN_mul(order_multiple, RSA_get0_e(key), d, scratch) &&
                       BN_sub_word(order_multiple, 1) && !BN_is_zero(order_multiple) &&
                       find_divisor(p, order_multiple, n, scratch) && BN_div(q, NULL, n, p, scratch) &&
                       write_prime(p, d, order_multiple, factors->p, factors->dmp1, scratch) &&
                       write_prime(q, d, order_multiple, factors->q, factors->dmq1, scratch) &&
                       write_inverse(q, p, factors->iqmp, scratch);
    BN_CTX_end(scratch);
    BN_CTX_free(scratch);
    return found;
}
