// An enclave on a synthetic SNP platform, and a strict policy that accepts exactly that.
#pragma once

#include "monitor/quoting/quoter.hpp"
#include "quote-verify/policy.hpp"
#include "support/text.hpp"
#include "tests/unit/attestation/synthetic_amd.hpp"

#include <algorithm>

namespace nsgx::testing {

/// The names of the checks that failed, with spaces between them.
inline std::string failures(const nsgx_result_t &result) {
    std::string names;
    for (int check = 0; check < NSGX_CHECK_COUNT; check++) {
        if (result.findings[check].outcome == NSGX_FAILED)
            names += (names.empty() ? "" : " ") + std::string(nsgx_check_name(nsgx_check_t(check)));
    }
    return names;
}

inline std::string repeated_hex(uint8_t byte, size_t count) {
    return to_hex(Bytes(count, byte));
}

struct Scene {
    explicit Scene(nsgx_product_t product = NSGX_PRODUCT_MILAN, bool vlek = false) : amd(product, vlek) {
        enclave.attributes = {SGX_FLAGS_INITTED | SGX_FLAGS_MODE64BIT, SGX_XFRM_LEGACY};
        enclave.isv_prod_id = 7;
        enclave.isv_svn = 3;
        std::ranges::fill(enclave.mr_enclave.m, 0xE1);
        std::ranges::fill(enclave.mr_signer.m, 0x51);
        enclave.report_data.d[0] = 0xDA;

        policy.add_test_root(product, to_hex(amd.root_key_hash()));
        policy.add_guest(to_hex(amd.report.measurement), NSGX_LEVEL_SERVICE);
        policy.add_tcb_floor(product, amd.certified_tcb);
        policy.add_provider(amd.provider);
        policy.add_enclave(to_hex(enclave.mr_enclave.m));
        policy.minimum_level = NSGX_LEVEL_PROCESS;
    }

    Bytes quote() { return Quoter(root).quote(enclave, level, nonce); }

    nsgx_result_t verify(ByteView bytes, nsgx_evidence_cache_t *cache = nullptr) const {
        nsgx_result_t result;
        nsgx_verify_quote(&policy, cache, bytes.data(), bytes.size(), time, &result);
        return result;
    }

    SyntheticAmd amd;
    SyntheticRoot root{amd};
    sgx_report_body_t enclave{};
    nsgx_level level = NSGX_LEVEL_SERVICE;
    PlatformNonce nonce{};
    Policy policy;
    int64_t time = test_time;
};

using Cache = Owned<nsgx_evidence_cache_t, nsgx_evidence_cache_free>;

} // namespace nsgx::testing
