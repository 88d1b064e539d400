#include "urts/enclave-common/raw_enclave.hpp"

#include <pthread.h>

namespace nsgx {
namespace {

/// Slots for the TCSs that the enclave may make while it runs.
constexpr uint64_t spare_slot_count = 256;

struct Enclaves {
    std::mutex lock;
    std::map<uint64_t, std::shared_ptr<RawEnclave>> by_end;
};

Enclaves &enclaves() {
    static Enclaves *const instance = [] {
        pthread_atfork([] { enclaves().lock.lock(); }, [] { enclaves().lock.unlock(); },
                       [] {
                           for (const auto &[end, enclave] : enclaves().by_end)
                               enclave->disown();
                           enclaves().lock.unlock();
                       });
        return new Enclaves;
    }();
    return *instance;
}

} // namespace

void RawEnclave::add(std::shared_ptr<RawEnclave> enclave) {
    const std::lock_guard held(enclaves().lock);
    enclaves().by_end.emplace(enclave->image_.address + enclave->image_.size, std::move(enclave));
}

std::shared_ptr<RawEnclave> RawEnclave::containing(uint64_t address) {
    const std::lock_guard held(enclaves().lock);
    const auto found = enclaves().by_end.upper_bound(address);
    return found != enclaves().by_end.end() && found->second->image_.address <= address ? found->second
                                                                                        : nullptr;
}

void RawEnclave::remove(const RawEnclave &enclave) {
    const std::lock_guard held(enclaves().lock);
    enclaves().by_end.erase(enclave.image_.address + enclave.image_.size);
}

RawEnclave::RawEnclave(Placement placement, const nsgx_secs &secs)
    : placement_(std::move(placement)), image_(placement_->image()),
      list_file_(memory_file("nsgx-page-list", 0)) {
    list_.secs = secs;
    list_.secs.base = placement_->range().address;
    list_.image_size = image_.size;
}

void RawEnclave::add_pages(nsgx_range pages, const void *content, uint32_t properties) {
    const std::lock_guard held(lock_);
    if (cell_)
        throw LoaderError(ENCLAVE_ALREADY_INITIALIZED, "the enclave is already initialised");
    const uint64_t offset = pages.address - image_.address;
    const auto next = added_starts_.upper_bound(offset);
    if (!fits(offset, pages.size, image_.size) ||
        (next != added_starts_.end() && next->second < offset + pages.size))
        throw LoaderError(
            ENCLAVE_INVALID_ADDRESS,
            format("the pages at {:#x} are outside the enclave, or were added before", pages.address));

    const bool is_tcs = (properties & ENCLAVE_PAGE_THREAD_CONTROL) != 0;
    nsgx_listed_run run{offset, pages.size,
                        is_tcs ? NSGX_SECINFO_TCS
                               : NSGX_SECINFO_REG | (properties & NSGX_SECINFO_PERMISSIONS),
                        (properties & ENCLAVE_PAGE_UNVALIDATED) == 0, 0};
    if (content && run.extended) {
        write_at(list_file_, list_size_, {static_cast<const uint8_t *>(content), pages.size});
        run.file_offset = std::exchange(list_size_, list_size_ + pages.size);
    }
    added_starts_.emplace(offset + pages.size, offset);
    tcs_count_ += is_tcs ? pages.size / NSGX_PAGE_SIZE : 0;

    // Many loaders add a page at a time, and each run becomes a mapping.
    nsgx_listed_run *last = runs_.empty() ? nullptr : &runs_.back();
    if (last && last->offset + last->size == offset && last->secinfo_flags == run.secinfo_flags &&
        last->extended == run.extended && (last->file_offset == 0) == (run.file_offset == 0))
        last->size += run.size;
    else
        runs_.push_back(run);
}

void RawEnclave::initialise(const nsgx_sigstruct &sigstruct) {
    const std::lock_guard held(lock_);
    if (cell_)
        throw LoaderError(ENCLAVE_ALREADY_INITIALIZED, "the enclave is already initialised");
    list_.sigstruct = sigstruct;
    list_.run_count = runs_.size();
    list_.runs_offset = list_size_;
    write_at(list_file_, 0, bytes_of(list_));
    write_at(list_file_, list_size_,
             {reinterpret_cast<const uint8_t *>(runs_.data()), runs_.size() * sizeof runs_[0]});

    // A failed attempt gives the addresses up, and the loader may try another signature.
    if (!placement_)
        placement_.emplace(image_, nsgx_range{list_.secs.base, list_.secs.size});
    Placement placement = *std::exchange(placement_, std::nullopt);
    nsgx_monitor_request request{};
    request.kind = NSGX_MONITOR_LOAD_PAGES;
    cell_ = std::make_unique<Cell>(std::move(placement), tcs_count_ + spare_slot_count, request, list_file_,
                                   Provenance{sigstruct, false});
    list_file_.reset();
}

Cell &RawEnclave::cell() {
    const std::lock_guard held(lock_);
    if (!cell_)
        throw LoaderError(ENCLAVE_NOT_INITIALIZED, "the enclave is not initialised");
    return *cell_;
}

void RawEnclave::stop() {
    const std::lock_guard held(lock_);
    if (cell_)
        cell_->stop("the enclave was deleted");
}

void RawEnclave::disown() {
    if (cell_)
        cell_->disown();
}

RawEnclave::Thread &RawEnclave::thread_for(uint64_t tcs_address) {
    Cell &running = cell();
    const std::lock_guard held(lock_);
    if (const auto found = threads_.find(tcs_address); found != threads_.end())
        return found->second;
    return threads_.emplace(tcs_address, running.start_thread(threads_.size(), tcs_address)).first->second;
}

Message RawEnclave::enter(uint32_t request, nsgx_registers &registers) {
    Thread &thread = thread_for(registers.rbx);
    if (thread.is_busy.exchange(true))
        fail(SGX_ERROR_BUSY, "the TCS at {:#x} is in use", registers.rbx);
    // If this throws, the cell has ended and the TCS may as well stay busy.
    const Message reply = cell_->run(thread.port, {request}, &registers);
    thread.is_busy = false;
    if (reply.kind == NSGX_REPLY_REFUSED)
        fail(SGX_ERROR_INVALID_STATE, "the TCS at {:#x} has no SSA frame to enter on or resume from",
             registers.rbx);
    return reply;
}

} // namespace nsgx
