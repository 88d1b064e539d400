#include "monitor/quoting/attestation_key.hpp"

#include "support/error.hpp"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>

#include <algorithm>

namespace nsgx {
namespace {

constexpr int number_size = 32;

void require(bool done, const char *action) {
    if (done)
        return;
    const char *reason = ERR_reason_error_string(ERR_get_error());
    fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot {}: {}", action,
         reason != nullptr ? reason : "no reason given");
}

} // namespace

AttestationKey::AttestationKey() : key_(EVP_EC_gen("P-256")) {
    std::array<uint8_t, 1 + sizeof point_> encoded{};
    size_t size = 0;
    require(key_ &&
                EVP_PKEY_get_octet_string_param(key_.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY,
                                                encoded.data(), encoded.size(), &size) == 1 &&
                size == encoded.size(),
            "make the attestation key");
    std::copy(encoded.begin() + 1, encoded.end(), point_.begin());
}

AttestationKey::Pair AttestationKey::sign(ByteView message) const {
    const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
    Bytes der(EVP_PKEY_get_size(key_.get()));
    size_t size = der.size();
    require(context && EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) == 1 &&
                EVP_DigestSign(context.get(), der.data(), &size, message.data(), message.size()) == 1,
            "sign the quote");

    const uint8_t *next = der.data();
    const Owned<ECDSA_SIG, ECDSA_SIG_free> numbers(d2i_ECDSA_SIG(nullptr, &next, long(size)));
    Pair signature{};
    require(numbers && BN_bn2binpad(ECDSA_SIG_get0_r(numbers.get()), signature.data(), number_size) > 0 &&
                BN_bn2binpad(ECDSA_SIG_get0_s(numbers.get()), &signature[number_size], number_size) > 0,
            "encode the quote's signature");
    return signature;
}

} // namespace nsgx
