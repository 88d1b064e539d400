#pragma once

#include "support/bytes.hpp"

#include <nsgx_verify.h>

#include <chrono>
#include <string>

namespace nsgx {

/// AMD's key distribution service, behind a cache on disk. Nothing that it returns is trusted: the verifier
/// holds it against the pinned roots. Failures throw Error.
class KeyService {
public:
    struct Settings {
        std::string url = "https://kdsintf.amd.com";
        std::string cache_folder; ///< none if empty
        /// For all requests together, with their retries. AMD allows about one request in ten seconds.
        std::chrono::milliseconds time_limit = std::chrono::minutes(2);
        std::chrono::milliseconds first_pause = std::chrono::seconds(1);
    };

    explicit KeyService(Settings settings);

    /// Each gives DER objects. The product is separate since a version 2 report does not name it.
    std::vector<Bytes> chain(const nsgx_guest_claims_t &guest, nsgx_product_t product);
    std::vector<Bytes> crl(const nsgx_guest_claims_t &guest, nsgx_product_t product);
    std::vector<Bytes> vcek(const nsgx_guest_claims_t &guest, nsgx_product_t product);

private:
    std::vector<Bytes> get(const std::string &path, std::chrono::seconds refresh_after);
    Bytes download(const std::string &url) const;

    Settings settings_;
    std::chrono::steady_clock::time_point deadline_;
};

/// Under the XDG cache folder; empty if the user has none.
std::string default_key_cache_folder();

} // namespace nsgx
