// A secret that one TPM gives back, and only while its PCRs have certain values.
#pragma once

#include "monitor/quoting/tpm.hpp"

namespace nsgx {

/// A stored format: the PCRs' mask as 32 bits and their values, which only serve to name one that has
/// changed, then the sealed object's TPM2B_PUBLIC and TPM2B_PRIVATE. All is big-endian, as a TPM has it.
Bytes seal_to_tpm(const Tpm &tpm, const RootSecret &secret, const nsgx_pcrs_t &pcrs);

/// `name` is for errors.
RootSecret unseal_from_tpm(const Tpm &tpm, ByteView sealed, const std::string &name);

/// What it was sealed to.
nsgx_pcrs_t pcrs_of_sealed(ByteView sealed, const std::string &name);

} // namespace nsgx
