#pragma once

#include "support/bytes.hpp"

#include <nsgx_verify.h>

#include <array>
#include <deque>
#include <string>
#include <string_view>

namespace nsgx {

/// A yes-or-no setting. Policy files, the command line and embedded policies all go by this table.
struct PolicySwitch {
    const char *name;
    int nsgx_policy_t::*member;
    const char *help;
};

inline constexpr std::array policy_switches{
    PolicySwitch{"allow_simulated", &nsgx_policy_t::allow_simulated,
                 "Accept a quote that no hardware vouches for"},
    PolicySwitch{"allow_debug", &nsgx_policy_t::allow_debug, "Accept a debug enclave"},
    PolicySwitch{"allow_debug_guest", &nsgx_policy_t::allow_debug_guest,
                 "Accept a guest that its host can debug"},
    PolicySwitch{"allow_migration", &nsgx_policy_t::allow_migration,
                 "Accept a guest that allows a migration agent"},
    PolicySwitch{"any_measurement", &nsgx_policy_t::any_measurement,
                 "Accept any guest, or any boot of a TPM's machine; whoever owns one can then forge quotes"},
    PolicySwitch{"any_enclave", &nsgx_policy_t::any_enclave, "Accept any enclave"},
    PolicySwitch{"require_crl", &nsgx_policy_t::require_crl, "Refuse unless a current CRL is at hand"},
};

/// An optional value that a claim must equal. Shorter values are padded with zeros.
struct PolicyValue {
    const char *name;
    const uint8_t *nsgx_policy_t::*member;
    size_t size;
    const char *help;
};

inline constexpr std::array policy_values{
    PolicyValue{"report_data", &nsgx_policy_t::report_data, 64,
                "The report data to expect, padded with zeros to 64 bytes"},
    PolicyValue{"host_data", &nsgx_policy_t::host_data, 32, "The data that the host gave at launch"},
    PolicyValue{"platform_nonce", &nsgx_policy_t::platform_nonce, 32,
                "The nonce over which a fresh SNP report or TPM quote was asked for"},
};

/// An nsgx_policy_t that owns what it points to. Text that makes no sense throws Error with the cause.
class Policy : public nsgx_policy_t {
public:
    Policy() : nsgx_policy_t{} {}
    Policy(const Policy &) = delete;
    Policy &operator=(const Policy &) = delete;

    /// Adds the settings of a policy file.
    void load(const std::string &path);

    void expect(const PolicyValue &value, std::string_view hex);
    void set_vmpl(uint64_t number);
    void add_guest(std::string_view measurement, nsgx_level highest_level);
    void add_enclave(std::string_view mrenclave);
    void add_signer(std::string_view mrsigner, uint64_t product_id, uint64_t minimum_svn);
    void add_tcb_floor(nsgx_product_t product, nsgx_tcb_t minimum);
    void add_test_root(nsgx_product_t product, std::string_view key_hash);
    void add_tpm(std::string_view key_hash, bool by_ca, const nsgx_pcrs_t &pcrs, nsgx_level highest_level);
    void add_provider(std::string name);
    void add_collateral(Bytes der);
    /// Adds the certificates and CRLs in a file, or in each file of a folder. Returns whether any is a CRL.
    bool add_collateral_from(const std::string &path);

    const nsgx_tpm_policy_t &tpms() const { return tpms_; }

private:
    nsgx_tpm_policy_t tpms_{};
    std::vector<nsgx_tpm_rule_t> tpm_rules_;
    std::deque<Bytes> bytes_;
    std::deque<std::string> texts_;
    std::vector<nsgx_guest_rule_t> guests_;
    std::vector<nsgx_enclave_rule_t> enclaves_;
    std::vector<nsgx_tcb_rule_t> tcb_floors_;
    std::vector<nsgx_test_root_t> test_roots_;
    std::vector<const char *> providers_;
    std::vector<nsgx_bytes_t> collateral_;
};

struct TcbComponent {
    const char *name;
    uint8_t nsgx_tcb_t::*member;
};

inline constexpr std::array tcb_components{
    TcbComponent{"fmc", &nsgx_tcb_t::fmc},
    TcbComponent{"bootloader", &nsgx_tcb_t::bootloader},
    TcbComponent{"tee", &nsgx_tcb_t::tee},
    TcbComponent{"snp", &nsgx_tcb_t::snp},
    TcbComponent{"microcode", &nsgx_tcb_t::microcode},
};

void set_tcb_component(nsgx_tcb_t &tcb, nsgx_product_t product, std::string_view name, uint64_t version);
nsgx_level parse_level(std::string_view name);
nsgx_product_t parse_product(std::string_view name);

} // namespace nsgx
