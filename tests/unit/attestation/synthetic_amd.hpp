// Stands in for AMD: a certificate chain of the same shape, quirks included, and firmware that signs reports.
#pragma once

#include "abi/snp.h"
#include "monitor/quoting/root_of_trust.hpp"
#include "support/owned.hpp"

#include <nsgx_verify.h>
#include <openssl/evp.h>

#include <functional>

namespace nsgx::testing {

using Key = std::shared_ptr<EVP_PKEY>;

constexpr int64_t day = 24 * 60 * 60;
constexpr int64_t new_year_2025 = 1735689600;
constexpr int64_t test_time = new_year_2025 + 100 * day;
constexpr long intermediate_serial = 0x10001;

/// Change the fields, then ask for what they describe.
struct SyntheticAmd {
    explicit SyntheticAmd(nsgx_product_t kind = NSGX_PRODUCT_MILAN, bool with_vlek = false);

    Bytes root() const;
    Bytes intermediate() const;
    Bytes leaf() const;
    Bytes crl(int64_t from, int64_t until, long revoked_serial = 0x20001) const;
    std::array<uint8_t, 32> root_key_hash() const;
    Bytes signed_report(const Binding &data) const;

    /// A key that is part of no chain.
    static Key stranger();

    nsgx_product_t product;
    bool vlek;
    nsgx_snp_report report{};

    Key root_key, intermediate_key, leaf_key;
    Key signs_intermediate, signs_leaf, signs_report, signs_crl;
    std::string intermediate_name;
    bool intermediate_is_ca = true;
    nsgx_tcb_t certified_tcb;
    Bytes certified_chip;
    std::string provider = "CN=cloud.example";
    int64_t leaf_from = new_year_2025;
    int64_t leaf_until = new_year_2025 + 7 * 365 * day;
};

class SyntheticRoot : public RootOfTrust {
public:
    explicit SyntheticRoot(const SyntheticAmd &amd) : amd_(amd) {}

    nsgx_quote_root kind() const override { return NSGX_QUOTE_ROOT_SNP; }
    std::string describe() const override { return "synthetic"; }
    std::optional<RootSecret> sealing_secret() override { return std::nullopt; }
    RootEvidence attest(const Binding &binding) override;

    std::function<void(Binding &)> alter_binding = [](Binding &) {};
    std::function<void(RootEvidence &)> alter_evidence = [](RootEvidence &) {};

private:
    const SyntheticAmd &amd_;
};

Key make_p256_key();
/// SHA-256 of the key's SubjectPublicKeyInfo.
std::array<uint8_t, 32> hash_of(const Key &key);
Bytes make_tls_certificate(const Key &key, const Key &signer, const Bytes &quote);
std::string to_base64(ByteView bytes);
std::string to_pem(ByteView der);

} // namespace nsgx::testing
