#include "monitor/platform.hpp"

#include "abi/sgx.h"

#include <cpuid.h>

#include <algorithm>
#include <array>

namespace nsgx {

uint64_t enabled_features() {
    uint32_t low = 0, high = 0;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return uint64_t{high} << 32 | low;
}

namespace {

/// Where each feature's state ends. CPUID is slow in a virtual machine, so it is asked once.
std::array<uint32_t, 64> feature_ends() {
    constexpr uint32_t legacy_area_and_header = 576;
    std::array<uint32_t, 64> ends{legacy_area_and_header, legacy_area_and_header};
    for (uint32_t feature = 2; feature < ends.size(); feature++) {
        uint32_t size = 0, offset = 0, unused = 0;
        if (platform_attributes().secs_attr.xfrm >> feature & 1)
            __get_cpuid_count(0xd, feature, &size, &offset, &unused, &unused);
        ends[feature] = offset + size;
    }
    return ends;
}

} // namespace

const sgx_misc_attribute_t &platform_attributes() {
    // AMX is left out: its state would not fit on a cell's signal stack.
    static const sgx_misc_attribute_t offered = {
        {SGX_FLAGS_DEBUG | SGX_FLAGS_MODE64BIT | SGX_FLAGS_PROVISION_KEY | SGX_FLAGS_EINITTOKEN_KEY |
             SGX_FLAGS_KSS | SGX_FLAGS_AEX_NOTIFY,
         enabled_features() & (SGX_XFRM_LEGACY | SGX_XFRM_AVX512 | SGX_XFRM_PKRU)},
        NSGX_MISC_EXINFO};
    return offered;
}

uint32_t xsave_size(uint64_t xfrm) {
    static const auto ends = feature_ends();
    uint32_t size = 0;
    for (size_t feature = 0; feature < ends.size(); feature++)
        if (xfrm >> feature & 1)
            size = std::max(size, ends[feature]);
    return size;
}

} // namespace nsgx
