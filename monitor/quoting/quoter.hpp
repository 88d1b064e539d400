#pragma once

#include "abi/level.h"
#include "monitor/quoting/attestation_key.hpp"
#include "monitor/quoting/root_of_trust.hpp"

#include <chrono>
#include <mutex>

namespace nsgx {

using PlatformNonce = std::array<uint8_t, NSGX_QUOTE_NONCE_SIZE>;

/// What the monitor is called in quotes and reports.
sgx_report_body_t monitor_identity();

/// Builds and signs quotes, from any thread. Making one starts OpenSSL, so do it at the first quote.
class Quoter {
public:
    /// Fresh hardware evidence is given at most this often.
    static constexpr std::chrono::seconds fresh_evidence_interval{2};

    explicit Quoter(RootOfTrust &root) : root_(root) {}

    /// The caller has checked that the report is genuine and was made at that level. A nonce other than
    /// zeros asks for root evidence made now; otherwise it is made once for each level.
    Bytes quote(const sgx_report_body_t &enclave, nsgx_level level, const PlatformNonce &nonce = {});

    /// SHA-256 of the attestation key.
    std::array<uint8_t, 32> key_id() const;

private:
    Bytes make_blank(nsgx_level level, const PlatformNonce &nonce);
    Bytes cached_blank(nsgx_level level);
    Bytes fresh_blank(nsgx_level level, const PlatformNonce &nonce);

    RootOfTrust &root_;
    const AttestationKey key_;
    std::mutex blanks_mutex_;
    std::array<Bytes, NSGX_LEVEL_COUNT> blanks_; ///< quotes that lack only a report and its signature
    std::mutex fresh_mutex_;
    std::chrono::steady_clock::time_point next_fresh_;
};

} // namespace nsgx
