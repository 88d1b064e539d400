// Which TCS a call gets.
#include "abi/entry.h"
#include "urts/call.hpp"
#include "urts/enclave.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace nsgx {

/// Marshalling memory beyond this is freed after the call that needed it.
constexpr uint64_t kept_stack_size = 64 << 20;

void Enclave::make_slots(const Image &image) {
    idle_state_ = image.metadata.tcs_policy == NSGX_TCS_POLICY_BIND ? Slot::bound : Slot::free;
    slots_ = std::vector<Slot>(image.threads.size());
    if (slots_.empty() || image.threads.front().dynamic)
        fail(SGX_ERROR_INVALID_METADATA, "it has no TCS");
    for (uint32_t index = 0; index < slots_.size(); index++) {
        const ThreadSlot &thread = image.threads[index];
        place_slot(index, cell_->placement().image().address + thread.offset, !thread.dynamic);
        if (thread.dynamic)
            utility_ = &slots_.front();
    }
}

void Enclave::copy_slots(const Enclave &original) {
    idle_state_ = original.idle_state_;
    slots_ = std::vector<Slot>(original.slots_.size());
    for (const Slot &slot : original.slots_)
        place_slot(slot.index, slot.tcs_address, slot.state != Slot::unmade);
    utility_ = original.utility_ ? &slots_.front() : nullptr;
}

void Enclave::place_slot(uint32_t index, uint64_t tcs_address, bool is_made) {
    const nsgx_area &area = cell_->placement().area();
    Slot &slot = slots_[index];
    slot.index = index;
    slot.tcs_address = tcs_address;
    slot.stack = slot.lowest_stack = reinterpret_cast<uint64_t>(nsgx_slot_mailbox(&area, index));
    slot.stack_limit = nsgx_slot_base(&area, index) + NSGX_PAGE_SIZE;
    // The first is for the first entry. The utility thread stays claimed, and is used under its lock.
    slot.state = index == 0 ? Slot::busy : is_made ? Slot::free : Slot::unmade;
}

void Enclave::prepare_slot(Slot &slot) {
    slot.port = cell_->start_thread(slot.index, slot.tcs_address);
    slot.has_thread = true;
}

Slot &Enclave::claim_slot() {
    check_usable();
    for (Slot &slot : slots_)
        if (slot.state.load(std::memory_order_relaxed) == Slot::free && slot.claim(Slot::free))
            return slot;
    if (Slot *slot = utility_ ? make_dynamic_slot() : nullptr)
        return *slot;
    check_usable();
    fail_out_of_slots();
}

Slot *Enclave::make_dynamic_slot() {
    // destroy() takes this lock after closing, so the cell stays while it is held.
    const std::lock_guard held(utility_lock_);
    check_usable();
    const auto slot = std::ranges::find_if(slots_, [](Slot &candidate) {
        return candidate.claim(Slot::free) || candidate.state == Slot::unmade;
    });
    if (slot == slots_.end())
        return nullptr;
    if (slot->state == Slot::unmade) {
        Call call(*this, *utility_);
        if (const sgx_status_t status = call.run(NSGX_ENTRY_MAKE_TCS, nullptr, call.push(slot->tcs_address));
            status != SGX_SUCCESS)
            fail(SGX_ERROR_OUT_OF_TCS, "{} could not make another TCS ({:#06x})", name_,
                 static_cast<unsigned>(status));
        slot->state = Slot::busy;
    }
    return &*slot;
}

void Enclave::fail_out_of_slots() {
    std::string holders;
    for (const Slot &slot : slots_) {
        if (&slot == utility_)
            continue;
        holders += format("\n  thread {}: {}", slot.holder.load(), slot.use());
    }
    fail(SGX_ERROR_OUT_OF_TCS, "every TCS of {} is in use; raise <{}>, now {}. They are held by:{}", name_,
         utility_ ? "TCSMaxNum" : "TCSNum", slots_.size() - (utility_ ? 1 : 0), holders);
}

void Enclave::release_slot(Slot &slot, Slot::State next) {
    if (slot.stack - slot.lowest_stack > kept_stack_size && !inherited_) {
        const uint64_t start = align_down(slot.lowest_stack, NSGX_PAGE_SIZE);
        slot.lowest_stack = slot.stack - kept_stack_size;
        madvise(reinterpret_cast<void *>(start), align_down(slot.lowest_stack, NSGX_PAGE_SIZE) - start,
                MADV_REMOVE);
    }
    if (Slot::State held = Slot::busy;
        &slot != utility_ && !slot.state.compare_exchange_strong(held, next) && !inherited_)
        leave();
}

Slot *Enclave::find_slot(uint64_t tcs_address) {
    const auto slot = std::ranges::lower_bound(slots_, tcs_address, {}, &Slot::tcs_address);
    return slot != slots_.end() && slot->tcs_address == tcs_address ? &*slot : nullptr;
}

} // namespace nsgx
