#pragma once

#include "urts/enclave.hpp"

namespace nsgx {

/// The OCALLs with negative numbers, which belong to the runtime and not to any EDL file.
sgx_status_t serve_builtin_ocall(Enclave &enclave, int index, void *ms);

} // namespace nsgx
