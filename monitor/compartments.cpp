#include "monitor/compartments.hpp"

#include "abi/entry.h"
#include "image/key_instructions.hpp"
#include "image/records.hpp"
#include "monitor/platform.hpp"
#include "support/error.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <cstring>

extern "C" const uint8_t nsgx_cell_code[], nsgx_cell_code_end[];

namespace nsgx {
namespace {

/// An older kernel writes a signal's frame with the rights of the interrupted code. The cell's stack would
/// have to be open to compartments, and one thread could then rewrite another's saved PKRU.
void check_kernel() {
    utsname system{};
    uname(&system);
    if (strverscmp(system.release, "6.12") < 0)
        fail(SGX_ERROR_NO_DEVICE, "the enclave has compartments, which need Linux 6.12 or newer; this is {}",
             system.release);
}

/// APX's REX2 prefix stands in for the byte 0F that the scan looks for, and the gate does not clear R16 to
/// R31.
void check_processor() {
    constexpr uint64_t apx_state = 1ULL << 19;
    if (enabled_features() & apx_state)
        fail(SGX_ERROR_NO_DEVICE,
             "the enclave has compartments, which cannot be kept apart on a processor with APX enabled");
}

/// The compiler could have made more by accident. The two that belong there have their checks, in switch.S.
void check_cell_code() {
    const auto found = find_key_instructions({nsgx_cell_code, nsgx_cell_code_end});
    if (found.size() != 2)
        fail(SGX_ERROR_UNEXPECTED,
             "this build of the cell has a stray WRPKRU, XRSTOR or WRGSBASE, so it cannot run compartments");
}

} // namespace

bool has_compartments(const Image &image) {
    const std::optional<Bytes> note = image.find_note(NSGX_NOTE_OWNER, NSGX_NOTE_COMPARTMENTS);
    if (!note)
        return false;
    if (read_record<uint32_t>(*note) != NSGX_COMPARTMENTS_VERSION)
        fail(SGX_ERROR_INVALID_VERSION, "the enclave's compartments need a later version of NestedSGX");
    if (!(platform_attributes().secs_attr.xfrm & SGX_XFRM_PKRU))
        fail(SGX_ERROR_NO_DEVICE,
             "the enclave has compartments, which need protection keys; this processor or "
             "kernel has none (no ospke in /proc/cpuinfo)");
    return true;
}

void check_can_confine(const nsgx_plan &plan) {
    if (plan.flags & NSGX_PLAN_SHARED)
        fail(SGX_ERROR_NO_DEVICE, "the enclave has compartments, which could jump into the app's code unless "
                                  "NSGX_MODE is isolated");
    if (!(plan.flags & NSGX_PLAN_KEYS) || (plan.flags & NSGX_PLAN_SPARE_HOMES))
        fail(SGX_ERROR_INVALID_ENCLAVE,
             "the enclave has compartments, so it must be signed by this SDK's sgx_sign");
    if (plan.flags & NSGX_PLAN_CLONEABLE)
        fail(SGX_ERROR_INVALID_ENCLAVE,
             "the enclave has compartments, so it cannot be cloneable: a copy would lose their keys");
    // In 32-bit mode, which any code can switch to, the checks would decode as other instructions.
    constexpr uint64_t reach_of_32_bits = 1ULL << 32;
    if (std::min(plan.range.address, plan.area.base) < reach_of_32_bits)
        fail(SGX_ERROR_INVALID_PARAMETER,
             "the enclave has compartments, so it must lie above the first 4 GiB");
    check_kernel();
    check_processor();
    check_cell_code();
}

} // namespace nsgx
