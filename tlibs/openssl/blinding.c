/* An RSA key keeps its blinding factor, and only squares it for the next 31 operations. Copies of an enclave
 * would all blind alike, so each draws its own. Both of our builds of OpenSSL call this in place of its own.
 */
#include "system.h"
#include "trts/runtime.h"

#include <openssl/bn.h>

/* OpenSSL uses only the lowest flags. Those above say at what depth the factor was drawn. */
#define DEPTH_SHIFT 32

int OPENSSL_CALLS(BN_BLINDING_convert_ex)(BIGNUM *number, BIGNUM *inverse, BN_BLINDING *blinding,
                                          BN_CTX *scratch) {
    const unsigned long flags = BN_BLINDING_get_flags(blinding);
    if (flags >> DEPTH_SHIFT != nsgx_clone_depth) {
        if (BN_BLINDING_create_param(blinding, NULL, NULL, scratch, NULL, NULL) == NULL)
            return 0;
        BN_BLINDING_set_flags(blinding, (uint32_t)flags | (unsigned long)nsgx_clone_depth << DEPTH_SHIFT);
    }
    return BN_BLINDING_convert_ex(number, inverse, blinding, scratch);
}
