#include "monitor/quoting/root_of_trust.hpp"

#include "monitor/quoting/snp_root.hpp"
#include "monitor/quoting/tpm_root.hpp"
#include "support/error.hpp"
#include "support/state_folder.hpp"

#include <cstdlib>
#include <filesystem>

namespace nsgx {
namespace {

/// Its evidence is of a kind of its own and bears no signature, so it cannot pass for hardware's.
class SimulatedRoot : public RootOfTrust {
public:
    nsgx_quote_root kind() const override { return NSGX_QUOTE_ROOT_SIMULATED; }
    std::string describe() const override { return "simulated: no hardware vouches for quotes"; }
    std::optional<RootSecret> sealing_secret() override { return std::nullopt; }

    RootEvidence attest(const Binding &binding) override {
        const Bytes statement(binding.begin(), binding.end());
        return {{{NSGX_RECORD_SIMULATED, statement}}, statement};
    }
};

void read_variable(const char *name, std::string &setting) {
    if (const char *value = std::getenv(name); value != nullptr && *value != '\0')
        setting = value;
}

} // namespace

RootSettings RootSettings::from_environment() {
    RootSettings settings;
    read_variable("NSGX_ROOT", settings.choice);
    read_variable("NSGX_SNP_CERTIFICATES", settings.certificates);
    read_variable("NSGX_TPM", settings.tpm);
    read_variable("NSGX_TPM_PCRS", settings.tpm_pcrs);
    read_variable("NSGX_TPM_CERTIFICATES", settings.tpm_certificates);
    settings.state_folder = nsgx::state_folder();
    // The monitor leaves the app's folder.
    for (std::string *path : {&settings.certificates, &settings.tpm_certificates})
        if (!path->empty())
            *path = std::filesystem::absolute(*path);
    return settings;
}

std::unique_ptr<RootOfTrust> open_root_of_trust(const RootSettings &settings) {
    if (settings.choice == "tpm")
        return open_tpm_root(settings);
    if (settings.choice != "auto" && settings.choice != "snp" && settings.choice != "simulated")
        fail(SGX_ERROR_INVALID_PARAMETER, "NSGX_ROOT is \"{}\"; use auto, snp, tpm or simulated",
             settings.choice);
    if (settings.choice != "simulated") {
        if (std::unique_ptr<RootOfTrust> root = open_snp_root(settings))
            return root;
    }
    if (settings.choice == "snp")
        fail(SGX_ERROR_NO_DEVICE,
             "NSGX_ROOT is snp, but this user can get SEV-SNP reports from neither {} nor {}",
             settings.device, settings.tsm_folder);
    return std::make_unique<SimulatedRoot>();
}

} // namespace nsgx
