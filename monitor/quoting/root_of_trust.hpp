#pragma once

#include "abi/quote.h"
#include "support/bytes.hpp"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace nsgx {

using Binding = std::array<uint8_t, NSGX_BINDING_SIZE>;
using RootSecret = std::array<uint8_t, 32>;

struct RootEvidence {
    std::map<nsgx_quote_tag, Bytes> records;
    Bytes signed_bytes;
};

/// What vouches for the monitor. Opening one asks nothing of the hardware. It may be used from any thread,
/// and throws Error with the cause.
class RootOfTrust {
public:
    virtual ~RootOfTrust() = default;

    virtual nsgx_quote_root kind() const = 0;
    virtual std::string describe() const = 0;

    /// Evidence that this monitor holds what the binding names. Never give it bytes that a caller chose.
    virtual RootEvidence attest(const Binding &binding) = 0;

    /// A secret that only this guest, on this chip, can get again; nothing if this root has none.
    virtual std::optional<RootSecret> sealing_secret() = 0;
};

struct RootSettings {
    std::string choice = "auto"; ///< or "snp", "tpm" or "simulated"
    std::string state_folder;
    std::string certificates; ///< a file or folder with AMD's certificates, for hosts that supply none
    std::string device = "/dev/sev-guest";
    std::string tsm_folder = "/sys/kernel/config/tsm/report";
    std::string tpm = "device:/dev/tpmrm0"; ///< as tpm2-tss names a way to a TPM
    std::string tpm_pcrs = "7";             ///< those that a new root key is sealed to
    std::string tpm_certificates; ///< a file or folder with the TPM key's certificate and its issuers

    /// From NSGX_ROOT, NSGX_STATE_DIR, NSGX_SNP_CERTIFICATES and those that start with NSGX_TPM.
    static RootSettings from_environment();
};

/// "auto" is SNP where this process may use a guest interface, and simulated elsewhere. A TPM is used
/// only if asked for, since it ties sealed data to the way the machine boots.
std::unique_ptr<RootOfTrust> open_root_of_trust(const RootSettings &settings);

} // namespace nsgx
