#include "image/attributes.hpp"

#include "image/image.hpp"
#include "image/records.hpp"
#include "support/error.hpp"

namespace nsgx {

void check_attributes(const nsgx_sigstruct &sigstruct, const sgx_misc_attribute_t &secs) {
    const sgx_attributes_t &wanted = sigstruct.attributes;
    const sgx_attributes_t &mask = sigstruct.attribute_mask;

    const uint64_t flags = (secs.secs_attr.flags ^ wanted.flags) & mask.flags;
    if ((flags & secs.secs_attr.flags & SGX_FLAGS_DEBUG) != 0)
        fail(SGX_ERROR_NDEBUG_ENCLAVE, "the enclave was signed with DisableDebug, so it cannot run as debug");
    if (flags != 0)
        fail(SGX_ERROR_INVALID_ATTRIBUTE, "attribute flags {:#x} cannot be as the signature demands", flags);

    if ((secs.secs_attr.xfrm & SGX_XFRM_LEGACY) != SGX_XFRM_LEGACY)
        fail(SGX_ERROR_INVALID_ATTRIBUTE, "the enclave's XFRM lacks x87 or SSE state");
    if ((wanted.xfrm & mask.xfrm & ~secs.secs_attr.xfrm & SGX_XFRM_PKRU) != 0)
        fail(SGX_ERROR_INVALID_ATTRIBUTE, "the enclave needs protection keys, which this processor or kernel "
                                          "lacks (no ospke in /proc/cpuinfo)");
    if (const uint64_t xfrm = (secs.secs_attr.xfrm ^ wanted.xfrm) & mask.xfrm; xfrm != 0)
        fail(SGX_ERROR_INVALID_ATTRIBUTE, "processor state (XFRM) {:#x} cannot be as the signature demands",
             xfrm);

    if (const uint32_t misc = (secs.misc_select ^ sigstruct.misc_select) & sigstruct.misc_mask; misc != 0)
        fail(SGX_ERROR_INVALID_MISC, "MISCSELECT bits {:#x} cannot be as the signature demands", misc);

    if ((secs.secs_attr.flags & SGX_FLAGS_KSS) == 0 &&
        !(all_zero(sigstruct.isv_family_id) && all_zero(sigstruct.isv_ext_prod_id)))
        fail(SGX_ERROR_FEATURE_NOT_SUPPORTED, "the enclave has a family or extended product ID, but no KSS");
}

sgx_misc_attribute_t launch_attributes(const nsgx_metadata &metadata, bool debug,
                                       const sgx_misc_attribute_t &platform) {
    const uint64_t flags = (metadata.attributes.flags & ~SGX_FLAGS_DEBUG) | (debug ? SGX_FLAGS_DEBUG : 0);
    const sgx_misc_attribute_t secs = {
        .secs_attr = {.flags = flags & platform.secs_attr.flags,
                      .xfrm = metadata.attributes.xfrm & platform.secs_attr.xfrm},
        .misc_select =
            (metadata.sigstruct.misc_select | metadata.desired_misc_select) & platform.misc_select};
    check_attributes(metadata.sigstruct, secs);
    return secs;
}

} // namespace nsgx
