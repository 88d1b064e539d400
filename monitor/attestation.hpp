// The monitor as SGX's quoting enclave.
#pragma once

#include "abi/monitor.h"
#include "monitor/keys.hpp"
#include "monitor/quoting/quoter.hpp"

namespace nsgx {

/// Safe to share between threads. It opens nothing until a key or a quote is first wanted. Throws Error.
class Attestation {
public:
    explicit Attestation(RootSettings settings) : settings_(std::move(settings)) {}

    /// Under SEV-SNP, a root key that needs both the stored one and this guest on this chip. The stored key
    /// keeps out other guests that boot the same image, and the guest's other users. Elsewhere, the stored
    /// key.
    RootKey tie_to_platform(const RootKey &stored);

    /// `highest` is the level that this monitor gives. It vouches for none above, whatever a MAC says.
    nsgx_quote_reply quote(Keys &keys, nsgx_level highest, const nsgx_quote_request &request);

    /// Has only the key's hash.
    nsgx_quote_reply name_key();

    std::string describe_root() { return root().describe(); }

private:
    RootOfTrust &root();
    Quoter &quoter();

    const RootSettings settings_;
    std::mutex mutex_;
    std::unique_ptr<RootOfTrust> root_;
    std::optional<Quoter> quoter_;
};

} // namespace nsgx
