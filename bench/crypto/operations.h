/* What the enclave and the host both measure. */
#pragma once

enum operation {
    AES_GCM,
    SHA_256,
    ECDSA_SIGN,
    ECDSA_VERIFY,
    RSA_DECRYPT,
    RSA_SIGN,
    RSA_VERIFY,
    SEAL,
    UNSEAL
};

/* The largest block of `openssl speed`, and what is signed, encrypted with RSA, or sealed. */
enum {
    BLOCK_SIZE = 16384,
    MESSAGE_SIZE = 32
};
