#pragma once

#include "support/bytes.hpp"
#include "support/owned.hpp"

#include <openssl/evp.h>

#include <array>

namespace nsgx {

/// The AIK: a random P-256 key that lives as long as the monitor. A stored one would link quotes across
/// boots, and once stolen would stay good beside any later report.
class AttestationKey {
public:
    using Pair = std::array<uint8_t, 64>; ///< two big-endian numbers

    AttestationKey();

    const Pair &public_point() const { return point_; }
    Pair sign(ByteView message) const;

private:
    Owned<EVP_PKEY, EVP_PKEY_free> key_;
    Pair point_{};
};

} // namespace nsgx
