// What this machine offers an enclave, in SGX's terms.
#pragma once

#include <sgx_attributes.h>
#include <sgx_key.h>

namespace nsgx {

/// Stands for the processor's security version. It enters keys, so it may only ever grow.
constexpr sgx_cpu_svn_t monitor_cpu_svn = {{1}};

/// XCR0: all the state that code can use here, whether or not an enclave is offered it.
uint64_t enabled_features();

/// Every attribute, XFRM and MISCSELECT bit that an enclave may have.
const sgx_misc_attribute_t &platform_attributes();

/// The size of an XSAVE area that holds those features, which the platform must support.
uint32_t xsave_size(uint64_t xfrm);

} // namespace nsgx
