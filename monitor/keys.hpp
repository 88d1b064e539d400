// EREPORT and EGETKEY.
#pragma once

#include "abi/leaves.h"
#include "abi/level.h"
#include "monitor/root_key.hpp"
#include "support/owned.hpp"

#include <openssl/evp.h>
#include <sgx_report.h>

#include <functional>
#include <mutex>
#include <stdexcept>

namespace nsgx {

/// Who an enclave is, as the monitor measured it.
struct Identity {
    sgx_report_body_t body{}; ///< without report data
    nsgx_level level = NSGX_LEVEL_NONE;
    bool debug_launch = false; ///< at level `none` the body shows DEBUG even if this is false

    sgx_target_info_t target_info() const;
};

/// A leaf that SGX's rules, or the lack of a root key, do not allow.
struct LeafRefusal : std::runtime_error {
    LeafRefusal(nsgx_leaf_status refusal, const std::string &cause)
        : std::runtime_error(cause), status(refusal) {}
    nsgx_leaf_status status;
};

using Key = std::array<uint8_t, 16>;

/// What all keys of one policy derive from.
using BaseKey = std::array<uint8_t, 32>;

/// EGETKEY's second step.
Key key_from(const BaseKey &base, const sgx_key_request_t &request);

/// The MAC for the target that one enclave reported to last, ready keyed. It never leaves the monitor: with
/// it the enclave could forge anyone's report to that target.
struct RecentTarget {
    nsgx_level level = NSGX_LEVEL_NONE;
    sgx_target_info_t target{};
    Owned<EVP_MAC_CTX, EVP_MAC_CTX_free> mac;
};

/// Safe to share between threads.
class Keys {
public:
    /// `load_root` runs when a key is first needed. If it throws Error, reports use a root that lasts as
    /// long as this object, and every other key is refused.
    ///
    /// With `quotes_only_its_own`, a report that is aimed at the monitor holds only for this object. So a
    /// root key that someone planted, or has a backup of, forges no quote.
    explicit Keys(std::function<RootKey()> load_root, bool quotes_only_its_own = false);

    sgx_report_t ereport(const Identity &caller, const sgx_target_info_t &target,
                         const sgx_report_data_t &data);
    sgx_report_t ereport(const Identity &caller, const sgx_target_info_t &target,
                         const sgx_report_data_t &data, RecentTarget &recent);

    /// EGETKEY's checks and its first step. Throws LeafRefusal.
    BaseKey base_key(const Identity &caller, const sgx_key_request_t &request);

    /// The MAC that a report for `target` has if an enclave of that level made it.
    Key report_mac(nsgx_level level, const sgx_target_info_t &target, const sgx_report_t &report);

    /// Why there is no lasting root key; empty if there is one.
    const std::string &root_problem();

private:
    struct Policy;
    BaseKey derive(const Policy &policy);
    BaseKey report_base(nsgx_level level, const sgx_target_info_t &target);
    Key report_key(nsgx_level level, const sgx_target_info_t &target, const sgx_key_id_t &key_id);

    std::function<RootKey()> load_root_;
    std::once_flag loaded_;
    RootKey root_{};
    std::string root_problem_;
    sgx_key_id_t report_key_id_{};
    sgx_measurement_t quoting_secret_{};
};

} // namespace nsgx
