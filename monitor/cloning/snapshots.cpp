#include "monitor/cloning/snapshots.hpp"

#include "abi/cloning.h"
#include "monitor/service/memory_meter.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace nsgx {

void Original::offer(const std::shared_ptr<const Snapshot> &snapshot) {
    const std::lock_guard lock(mutex_);
    latest_ = snapshot;
}

std::shared_ptr<const Snapshot> Original::latest_snapshot() const {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const Snapshot> snapshot = latest_.lock();
    if (!snapshot)
        fail(SGX_ERROR_ENCLAVE_LOST, "the enclave has no snapshot to copy");
    return snapshot;
}

void Originals::add(const std::shared_ptr<const Original> &original) {
    const std::lock_guard lock(mutex_);
    std::erase_if(by_area_, [](const auto &entry) { return entry.second.expired(); });
    by_area_[original->plan.area.base] = original;
}

std::shared_ptr<const Original> Originals::find(uint64_t area_base) {
    const std::lock_guard lock(mutex_);
    const auto entry = by_area_.find(area_base);
    std::shared_ptr<const Original> original = entry == by_area_.end() ? nullptr : entry->second.lock();
    if (!original)
        fail(SGX_ERROR_ENCLAVE_LOST, "this app has no such enclave to copy");
    return original;
}

SnapshotServer::SnapshotServer(Originals &originals, Account &account, MemoryMeter *meter,
                               const nsgx_plan &plan, const Identity &identity,
                               std::shared_ptr<const Snapshot> origin)
    : account_(account), meter_(meter), original_(std::make_shared<Original>(plan, identity)),
      mapped_(std::move(origin)), may_fetch_(mapped_ != nullptr) {
    originals.add(original_);
    if (meter_ && mapped_)
        for (const auto &layer : {mapped_->own, mapped_->base})
            meter_->include(layer);
}

std::shared_ptr<SharedFile> SnapshotServer::base() const {
    return !mapped_ ? nullptr : mapped_->base ? mapped_->base : mapped_->own;
}

bool SnapshotServer::begin(const Descriptor &socket) {
    if (!draft_) {
        try {
            draft_ = std::make_shared<SharedFile>(account_, "nsgx-snapshot",
                                                  original_->plan.image.size + NSGX_LAYER_TABLE_SIZE);
        } catch (const Error &) {
            // With no file the cell gives up, and the enclave lives on.
            return send_to_cell(socket, {});
        }
        if (meter_)
            meter_->include(draft_);
    }
    std::vector<int> files{draft_->descriptor()};
    if (base())
        files.push_back(base()->descriptor());

    // Told how much it may write, an honest cell gives up before the limit would end it.
    nsgx_cell_reply reply{};
    reply.number = UINT64_MAX;
    if (meter_) {
        meter_->insist_on_limit();
        const uint64_t left = account_.left_of(Resource::memory);
        reply.number = left - std::min(left, 2 * NSGX_LAYER_TABLE_SIZE);
    }
    return send_to_cell(socket, reply, files);
}

void SnapshotServer::seal(bool uses_base) {
    draft_->seal();
    mapped_ = std::make_shared<const Snapshot>(Snapshot{std::move(draft_), uses_base ? base() : nullptr});
    if (meter_)
        meter_->insist_on_limit();
    original_->offer(mapped_);
}

bool SnapshotServer::serve(const nsgx_cell_request &request, const Descriptor &socket) {
    const bool may_fetch = std::exchange(may_fetch_, false);
    switch (request.kind) {
    case NSGX_CELL_FETCH_SNAPSHOT: {
        if (!may_fetch)
            return false;
        std::vector<int> files{mapped_->own->descriptor()};
        if (mapped_->base)
            files.push_back(mapped_->base->descriptor());
        return send_to_cell(socket, {}, files);
    }
    case NSGX_CELL_BEGIN_SNAPSHOT:
        return begin(socket);
    case NSGX_CELL_SEAL_SNAPSHOT:
        if (!draft_)
            return false;
        seal(request.number != 0);
        return send_to_cell(socket, {});
    case NSGX_CELL_DROP_SNAPSHOT:
        draft_.reset();
        return send_to_cell(socket, {});
    default:
        return false;
    }
}

} // namespace nsgx
