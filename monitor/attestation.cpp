#include "monitor/attestation.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>

namespace nsgx {
namespace {

/// The level enters the report key, so the MAC tells it.
nsgx_level level_of(Keys &keys, nsgx_level highest, const sgx_report_t &report) {
    for (int level = highest; level >= NSGX_LEVEL_NONE; level--) {
        const Key mac = keys.report_mac(nsgx_level(level), nsgx_monitor_target(), report);
        if (CRYPTO_memcmp(mac.data(), report.mac, mac.size()) == 0)
            return nsgx_level(level);
    }
    fail(SGX_ERROR_MAC_MISMATCH,
         "the report was changed, is aimed at another target than the monitor, or was "
         "made under another root key (another user's, or another NSGX_STATE_DIR), or is one that the "
         "service did not make since it started");
}

sgx_report_data_t hash_of(const sgx_quote_nonce_t &nonce, ByteView quote) {
    Bytes message(sizeof nonce + quote.size());
    std::ranges::copy(quote, std::ranges::copy(nonce.rand, message.begin()).out);
    sgx_report_data_t data{};
    if (SHA256(message.data(), message.size(), data.d) == nullptr)
        fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot hash the quote");
    return data;
}

} // namespace

RootOfTrust &Attestation::root() {
    const std::lock_guard lock(mutex_);
    if (!root_)
        root_ = open_root_of_trust(settings_);
    return *root_;
}

Quoter &Attestation::quoter() {
    RootOfTrust &opened = root();
    const std::lock_guard lock(mutex_);
    return quoter_ ? *quoter_ : quoter_.emplace(opened);
}

RootKey Attestation::tie_to_platform(const RootKey &stored) {
    const std::optional<RootSecret> secret = root().sealing_secret();
    if (!secret)
        return stored;
    // Sealed data depends on every byte of this.
    const std::string message = "NestedSGX-snp-root-1" + std::string(as_text(stored));
    RootKey tied{};
    if (HMAC(EVP_sha256(), secret->data(), int(secret->size()), as_bytes(message).data(), message.size(),
             tied.data(), nullptr) == nullptr)
        fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot derive the root key");
    return tied;
}

nsgx_quote_reply Attestation::quote(Keys &keys, nsgx_level highest, const nsgx_quote_request &request) {
    const nsgx_level level = level_of(keys, highest, request.report);
    const Bytes bytes = quoter().quote(request.report.body, level, std::to_array(request.platform_nonce));
    nsgx_quote_reply reply{};
    std::ranges::copy(bytes, reply.quote);
    if (request.wants_receipt)
        reply.receipt = keys.ereport({monitor_identity(), level}, request.receipt_target,
                                     hash_of(request.receipt_nonce, bytes));
    return reply;
}

nsgx_quote_reply Attestation::name_key() {
    nsgx_quote_reply reply{};
    std::ranges::copy(quoter().key_id(), reply.key_hash);
    return reply;
}

} // namespace nsgx
