#include "session_key.h"

#include "tlibs/crypto/secret.h"

void nsgx_derive_session_key(const sgx_ec256_dh_shared_t *shared, const char *label,
                             sgx_ec_key_128bit_t *key) {
    static const sgx_cmac_128bit_key_t zero_key;
    sgx_cmac_128bit_key_t extracted;
    sgx_rijndael128_cmac_msg(&zero_key, shared->s, sizeof shared->s, &extracted);

    uint8_t message[12] = {1};
    const size_t label_size = strnlen(label, sizeof message - 4);
    memcpy(message + 1, label, label_size);
    message[label_size + 2] = 8 * sizeof *key;
    sgx_rijndael128_cmac_msg(&extracted, message, (uint32_t)label_size + 4, key);
    nsgx_wipe(extracted, sizeof extracted);
}
