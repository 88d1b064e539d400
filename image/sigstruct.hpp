// What EINIT checks of a SIGSTRUCT.
#pragma once

#include "abi/sgx.h"
#include "support/bytes.hpp"

#include <sgx_report.h>

namespace nsgx {

/// A SIGSTRUCT that holds only the architecture's constants.
nsgx_sigstruct blank_sigstruct();

/// The 256 bytes that the signature covers.
Bytes signed_material(const nsgx_sigstruct &sigstruct);

/// Computes Q1 and Q2 from the modulus and the signature.
void set_quotients(nsgx_sigstruct &sigstruct);

/// Checks the constants, the reserved fields, the signature, Q1 and Q2. Throws Error
/// (SGX_ERROR_INVALID_SIGNATURE) with the cause.
void verify_signature(const nsgx_sigstruct &sigstruct);

/// All of EINIT: verify_signature, then that the signer vouched for this measurement and for these SECS
/// attributes and MISCSELECT. Throws Error with the code that Intel's loader gives.
void check_launch(const nsgx_sigstruct &sigstruct, const sgx_measurement_t &mr_enclave,
                  const sgx_misc_attribute_t &secs);

sgx_measurement_t mr_signer(const nsgx_sigstruct &sigstruct);

} // namespace nsgx
