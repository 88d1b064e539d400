#include "monitor/leaves.hpp"

#include <bearssl_block.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace nsgx {
namespace {

constexpr uint64_t close_together = NSGX_MICROSECONDS(100);

/// False if the processor lacks the AES instructions.
bool expand(const BaseKey &base, nsgx_key_schedule &schedule) {
    if (!br_aes_x86ni_cbcenc_get_vtable())
        return false;
    br_aes_x86ni_cbcenc_keys aes;
    br_aes_x86ni_cbcenc_init(&aes, base.data(), base.size());
    static_assert(sizeof aes.skey == sizeof schedule.round_keys);
    std::memcpy(schedule.round_keys, &aes.skey, sizeof schedule.round_keys);

    // K1 is the encrypted zero block, doubled in GF(2^128).
    uint8_t chain[16] = {}, block[16] = {};
    br_aes_x86ni_cbcenc_run(&aes, chain, block, sizeof block);
    for (size_t index = 0; index < 15; index++)
        schedule.last_block_mask[index] = block[index] << 1 | block[index + 1] >> 7;
    schedule.last_block_mask[15] = block[15] << 1 ^ (-(block[0] >> 7) & 0x87);
    return true;
}

void grant_key(Keys &keys, const Identity &caller, const sgx_key_request_t &request,
               nsgx_granted_key &granted) {
    const BaseKey base = keys.base_key(caller, request);
    std::ranges::copy(key_from(base, request), granted.key);
    // Provisioning and launch keys are asked for too seldom to be worth keeping in an enclave's memory.
    if (request.key_name == SGX_KEYSELECT_SEAL || request.key_name == SGX_KEYSELECT_REPORT)
        granted.has_schedule = expand(base, granted.schedule);
}

} // namespace

nsgx_cell_reply LeafServer::answer(Keys &keys, const Identity &caller, const nsgx_cell_request &request) {
    const uint64_t now = nsgx_waiter_clock(&waiter_);
    if (now - std::exchange(last_request_, now) < close_together)
        awake_until_ = now + close_together / 2;

    nsgx_cell_reply reply;
    std::memset(&reply, 0, sizeof reply);
    try {
        if (request.kind == NSGX_CELL_EREPORT)
            reply.report = keys.ereport(caller, request.report.target, request.report.data, recent_target_);
        else
            grant_key(keys, caller, request.key, reply.granted);
    } catch (const LeafRefusal &refusal) {
        reply.status = refusal.status;
        // What a release enclave asked for is none of the app's business.
        if (caller.debug_launch || refusal.status == NSGX_LEAF_NO_ROOT_KEY)
            std::string_view(refusal.what()).copy(reply.text, sizeof reply.text - 1);
    }
    return reply;
}

bool LeafServer::stays_awake() {
    const uint64_t now = nsgx_waiter_clock(&waiter_);
    if (now >= awake_until_ || now < waiter_.yield_ban_end)
        return false;
    nsgx_waiter_yield(&waiter_, now);
    return true;
}

} // namespace nsgx
