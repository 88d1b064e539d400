// The RSA keys that sign enclaves: 3072 bits, public exponent 3.
#pragma once

#include "abi/sgx.h"
#include "support/bytes.hpp"

#include <openssl/types.h>

#include <memory>
#include <string>

namespace nsgx {

/// Each way to get one throws Error with the cause; `name` is for that message.
class SigningKey {
public:
    /// An encrypted key's passphrase is asked for if standard input is a terminal.
    static SigningKey from_private_pem(ByteView pem, const std::string &name);
    static SigningKey from_public_pem(ByteView pem, const std::string &name);
    static SigningKey generate();

    Bytes private_pem() const;

    /// PKCS #1 v1.5 with SHA-256, big-endian, as `openssl dgst -sha256 -sign` gives.
    Bytes sign(ByteView material) const;

    /// Puts this key and its `signature` in the SIGSTRUCT. Throws Error unless the result verifies.
    void attach(nsgx_sigstruct &sigstruct, ByteView signature) const;

private:
    explicit SigningKey(EVP_PKEY *key);
    void check_shape(const std::string &name) const;

    std::shared_ptr<EVP_PKEY> key_;
};

} // namespace nsgx
