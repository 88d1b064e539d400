// The app's part in cloning: see abi/cloning.h. The checks here only explain; the enclave makes its own.
#include "abi/cloning.h"
#include "urts/call.hpp"
#include "urts/log.hpp"
#include "urts/uncancellable.hpp"

#include <nsgx_urts.h>

#include <algorithm>
#include <thread>

namespace nsgx {
namespace {

using namespace std::chrono_literals;

const char *explain_refusal(sgx_status_t status) {
    switch (status) {
    case SGX_ERROR_BUSY:
        return "a call in it has not returned";
    case SGX_ERROR_INVALID_STATE:
        return "it has a protected file or a peer region open, or has called nsgx_forbid_cloning";
    case SGX_ERROR_FEATURE_NOT_SUPPORTED:
        return "it has protection keys, the POSIX layer or Occlum's profile, whose state no copy can have";
    case SGX_ERROR_OUT_OF_EPC:
        return "its snapshot does not fit in the memory that is left; see `nsgx info`";
    case SGX_ERROR_MEMORY_MAP_FAILURE:
        return "its memory is in too many separate pieces";
    default:
        return "its runtime made no snapshot";
    }
}

} // namespace

void Enclave::require_idle(const Slot *own) const {
    for (const Slot &slot : slots_) {
        const Slot::State state = slot.state;
        if (&slot != own && &slot != utility_ && (state == Slot::busy || state == Slot::abandoned))
            fail(SGX_ERROR_BUSY, "{} is not idle. Thread {}: {}", name_, slot.holder.load(), slot.use());
    }
}

uint32_t Enclave::request_count(const Slot &slot) const {
    return nsgx_bell_number(&nsgx_slot_mailbox(&cell_->placement().area(), slot.index)->to_cell);
}

bool Enclave::has_current_snapshot() const {
    return std::ranges::equal(slots_, requests_at_snapshot_, {},
                              [&](const Slot &slot) { return request_count(slot); });
}

void Enclave::freeze(Call &call) {
    // Each request that is counted has ended before the snapshot, since its slot was then seen to be idle.
    std::vector<uint32_t> requests;
    for (const Slot &slot : slots_)
        requests.push_back(request_count(slot));
    require_idle(&call.slot());

    // After a HotCall has returned, its thread stays inside for a moment to poll for the next.
    sgx_status_t status = call.run(NSGX_ENTRY_FREEZE, nullptr, nullptr);
    for (auto pause = 20us; status == SGX_ERROR_BUSY && pause < 1s; pause *= 2) {
        require_idle(&call.slot());
        std::this_thread::sleep_for(pause);
        status = call.run(NSGX_ENTRY_FREEZE, nullptr, nullptr);
    }
    if (status != SGX_SUCCESS)
        fail(status, "{} cannot be cloned: {}", name_, explain_refusal(status));
    requests[call.slot().index] = request_count(call.slot());
    requests_at_snapshot_ = std::move(requests);
}

std::shared_ptr<Enclave> Enclave::clone() {
    check_usable();
    if (!is_cloneable_)
        fail(SGX_ERROR_FEATURE_NOT_SUPPORTED,
             "{} has not opted in: build it with CLONEABLE, or link all of libnsgx_tclone.a", name_);
    const std::lock_guard one_at_a_time(clone_lock_);
    require_idle(nullptr);
    Call call(id_);
    if (cell_->shares_app_memory())
        fail(SGX_ERROR_FEATURE_NOT_SUPPORTED,
             "a copy has its original's addresses, so it needs a process of its own: NSGX_MODE=isolated");
    // No TCS is made meanwhile, so the copy has those that the snapshot has.
    const std::lock_guard held(utility_lock_);
    Copy copy;
    if (!has_current_snapshot() || cell_->has_ended())
        copy.take_snapshot = [&] { freeze(call); };
    return std::make_shared<Enclave>(*this, copy);
}

void Enclave::renew() {
    if (const sgx_status_t status = Call(*this, slots_.front()).run(NSGX_ENTRY_RENEW, nullptr, nullptr))
        fail(SGX_ERROR_UNEXPECTED, "the copy's runtime did not start ({:#06x})",
             static_cast<unsigned>(status));
    if (counts_)
        counts_->tell_workers(SGX_USWITCHLESS_WORKER_EVENT_START);
}

} // namespace nsgx

using namespace nsgx;

NSGX_EXPORT sgx_status_t nsgx_clone_enclave(sgx_enclave_id_t original, sgx_enclave_id_t *copy_id) {
    const Uncancellable whole;
    return answer(Audience::everyone, "nsgx_clone_enclave", [&] {
        if (!copy_id)
            fail(SGX_ERROR_INVALID_PARAMETER, "the place for the copy's id is NULL");
        const std::shared_ptr<Enclave> copy = registry::find(original)->clone();
        registry::add(copy);
        try {
            copy->renew();
        } catch (const Error &) {
            registry::remove(copy->id())->destroy();
            throw;
        }
        *copy_id = copy->id();
        return SGX_SUCCESS;
    });
}
