// The host's OpenSSL, through its EVP interface, as the yardstick for the enclave's results.
#pragma once

#include "relay.hpp"

#include <openssl/evp.h>
#include <sgx_tcrypto.h>

#include <memory>

namespace host {

Bytes digest(const char *name, const Bytes &data);
Bytes hmac(const Bytes &key, const Bytes &data);
Bytes cmac(const Bytes &key, const Bytes &data);
Bytes encrypt_blocks(const Bytes &key, const Bytes &blocks);

/// The ciphertext, then the tag.
std::pair<Bytes, Bytes> gcm(const Bytes &key, const Bytes &iv, const Bytes &associated, const Bytes &data);

class Key {
public:
    static Key p256();
    static Key p256(const sgx_ec256_public_t &point);
    static Key rsa(size_t bits, unsigned exponent = 65537, int primes = 2);
    static Key rsa(const Bytes &little_endian_modulus, uint32_t exponent);

    /// A part of the key, by OpenSSL's name, as a little-endian number.
    Bytes part(const char *name, size_t size) const;
    sgx_ec256_public_t point() const;

    /// With d reduced modulo lcm(p - 1, q - 1), or modulo (p - 1)(q - 1).
    sgx_rsa3072_key_t signing_key(bool modulo_phi = false) const;

    /// With SHA-256. ECDSA signatures are in Intel's form.
    Bytes sign(const Bytes &data) const;
    bool verifies(const Bytes &data, const Bytes &signature) const;

    /// The little-endian x coordinate of the shared point.
    Bytes agree(const Key &peer) const;

    /// With OAEP and SHA-256.
    Bytes encrypt(const Bytes &data) const;
    Bytes decrypt(const Bytes &data) const;

private:
    explicit Key(EVP_PKEY *key);
    std::shared_ptr<EVP_PKEY> key_;
};

} // namespace host
