#pragma once

#include "monitor/quoting/root_of_trust.hpp"

namespace nsgx {

std::unique_ptr<RootOfTrust> open_tpm_root(const RootSettings &settings);

/// The SubjectPublicKeyInfo of the key with which the TPM signs for this state folder's monitors.
Bytes tpm_public_key(const RootSettings &settings);

} // namespace nsgx
