#include "monitor/leaves.hpp"

#include <bearssl_block.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace nsgx {
namespace {

constexpr uint64_t close_together = NSGX_MICROSECONDS(200);
constexpr int requests_in_a_turn = 64;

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

LeafServer::LeafServer(Keys &keys, const Identity &caller, const nsgx_plan &plan, const Descriptor &epcm_file)
    : keys_(keys), caller_(caller),
      desk_page_(0, NSGX_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, epcm_file.get(),
                 nsgx_desk_offset(&plan), "map an enclave's desk") {}

nsgx_cell_reply LeafServer::run_leaf(const nsgx_cell_request &request) {
    nsgx_cell_reply reply;
    std::memset(&reply, 0, sizeof reply);
    try {
        if (request.kind == NSGX_CELL_EREPORT)
            reply.report = keys_.ereport(caller_, request.report.target, request.report.data, recent_target_);
        else
            grant_key(keys_, caller_, request.key, reply.granted);
    } catch (const LeafRefusal &refusal) {
        reply.status = refusal.status;
        // What a release enclave asked for is none of the app's business.
        if (caller_.debug_launch || refusal.status == NSGX_LEAF_NO_ROOT_KEY)
            std::string_view(refusal.what()).copy(reply.text, sizeof reply.text - 1);
    }
    return reply;
}

nsgx_cell_reply LeafServer::answer(const nsgx_cell_request &request) {
    const uint64_t now = nsgx_waiter_clock(&waiter_);
    if (now - std::exchange(last_request_, now) < close_together && !std::exchange(desk_is_open_, true))
        __atomic_store_n(&desk().state, NSGX_DESK_OPEN, __ATOMIC_RELEASE);
    return run_leaf(request);
}

bool LeafServer::attend_desk() {
    for (int served = 0; desk_is_open_ && served < requests_in_a_turn; served++) {
        nsgx_waiter_clock(&waiter_);
        NSGX_WRITE_ONCE(desk().monitor_cpu, waiter_.cpu);
        const nsgx_watch watch = {&desk().state, NSGX_DESK_OPEN};
        if (!nsgx_poll(&watch, 1, &waiter_, NSGX_READ_ONCE(desk().cell_cpu)) &&
            nsgx_desk_change(&desk(), NSGX_DESK_OPEN, NSGX_DESK_CLOSED)) {
            desk_is_open_ = false;
            break;
        }

        nsgx_cell_request request;
        std::memcpy(&request, &desk().request, sizeof request);
        // From here on the compiler may not take the cell's page for the copy.
        __asm__ volatile("" : "+m"(request) : : "memory");
        const nsgx_cell_reply reply = run_leaf(request);
        std::memcpy(&desk().reply, &reply, sizeof reply);
        if (__atomic_exchange_n(&desk().state, NSGX_DESK_OPEN, __ATOMIC_ACQ_REL) == NSGX_DESK_ASKED_ASLEEP)
            NSGX_SYSTEM(__NR_futex, &desk().state, FUTEX_WAKE, 1);
    }
    return desk_is_open_;
}

} // namespace nsgx
