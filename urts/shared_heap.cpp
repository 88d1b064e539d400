#include "urts/shared_heap.hpp"

#include "cell/map.h"
#include "support/error.hpp"
#include "urts/process_hooks.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

namespace nsgx {

struct SharedHeaps {
    struct Allocation {
        uint64_t size;
        std::shared_ptr<SharedHeap> heap;
    };

    /// A child must not write to what its parent's enclave sees.
    static void make_private() {
        for (const SharedHeap *heap : get().all)
            nsgx_map(heap->pages_.address(), heap->pages_.size(), PROT_READ | PROT_WRITE, NSGX_MAP_ZERO, -1,
                     0);
        get().lock.unlock();
    }

    static SharedHeaps &get() {
        static SharedHeaps *const instance = [] {
            on_fork([] { get().lock.lock(); }, [] { get().lock.unlock(); }, make_private);
            return new SharedHeaps;
        }();
        return *instance;
    }

    std::mutex lock;
    std::set<const SharedHeap *> all;
    std::map<uint64_t, Allocation> allocations;
};

constexpr uint64_t cache_line = 64;

SharedHeap::SharedHeap(Mapping pages)
    : pages_(std::move(pages)), free_sizes_{{pages_.address(), pages_.size()}} {}

std::shared_ptr<SharedHeap> SharedHeap::make(Mapping pages) {
    std::shared_ptr<SharedHeap> heap(new SharedHeap(std::move(pages)));
    const std::lock_guard held(SharedHeaps::get().lock);
    SharedHeaps::get().all.insert(heap.get());
    return heap;
}

SharedHeap::~SharedHeap() {
    const std::lock_guard held(SharedHeaps::get().lock);
    SharedHeaps::get().all.erase(this);
}

void *SharedHeap::allocate(const std::shared_ptr<SharedHeap> &heap, size_t size) {
    const std::lock_guard held(SharedHeaps::get().lock);
    const uint64_t rounded = align_up(std::clamp<uint64_t>(size, 1, NSGX_USER_SPACE_END), cache_line);
    auto &free_sizes = heap->free_sizes_;
    // The highest room that fits, so that what was freed is used again before untouched pages are.
    const auto room = std::find_if(free_sizes.rbegin(), free_sizes.rend(),
                                   [&](const auto &entry) { return entry.second >= rounded; });
    if (room == free_sizes.rend())
        fail(SGX_ERROR_OUT_OF_MEMORY, "no room for {} bytes in the enclave's {} MiB of shared memory", size,
             heap->pages_.size() >> 20);

    // From the top, so that the entry keeps its key.
    const uint64_t address = room->first + room->second - rounded;
    SharedHeaps::get().allocations.emplace(address, SharedHeaps::Allocation{rounded, heap});
    room->second -= rounded;
    if (room->second == 0)
        free_sizes.erase(address);
    return reinterpret_cast<void *>(address);
}

void *SharedHeap::reserve(size_t size) {
    const std::lock_guard held(SharedHeaps::get().lock);
    // From the bottom, which stays aligned since allocations come from the top.
    const uint64_t rounded = align_up(size, NSGX_PAGE_SIZE);
    if (free_sizes_.empty() || free_sizes_.begin()->first % NSGX_PAGE_SIZE != 0 ||
        free_sizes_.begin()->second <= rounded)
        fail(SGX_ERROR_OUT_OF_MEMORY, "the enclave's {} MiB of shared memory are used up",
             pages_.size() >> 20);
    const auto [address, room] = *free_sizes_.begin();
    free_sizes_.emplace(address + rounded, room - rounded);
    free_sizes_.erase(address);
    return reinterpret_cast<void *>(address);
}

void SharedHeap::free(void *memory) {
    std::shared_ptr<SharedHeap> heap; // outlives the lock, which its destructor takes
    const std::lock_guard held(SharedHeaps::get().lock);
    auto &allocations = SharedHeaps::get().allocations;
    const auto allocation = allocations.find(reinterpret_cast<uint64_t>(memory));
    if (allocation == allocations.end())
        fail(SGX_ERROR_INVALID_PARAMETER, "{} did not come from nsgx_shared_alloc, or is already free",
             memory);
    heap = allocation->second.heap;
    heap->take_back(allocation->first, allocation->second.size);
    allocations.erase(allocation);
}

void SharedHeap::take_back(uint64_t address, uint64_t size) {
    const uint64_t end = address + size;
    const uint64_t first_page = align_up(address, NSGX_PAGE_SIZE),
                   pages_end = align_down(end, NSGX_PAGE_SIZE);
    if (first_page < pages_end &&
        madvise(reinterpret_cast<void *>(first_page), pages_end - first_page, MADV_REMOVE) == 0) {
        std::memset(reinterpret_cast<void *>(address), 0, first_page - address);
        std::memset(reinterpret_cast<void *>(pages_end), 0, end - pages_end);
    } else {
        std::memset(reinterpret_cast<void *>(address), 0, size);
    }

    auto room = free_sizes_.emplace(address, size).first;
    if (room != free_sizes_.begin())
        if (const auto before = std::prev(room); before->first + before->second == address) {
            before->second += size;
            free_sizes_.erase(room);
            room = before;
        }
    if (const auto after = free_sizes_.find(end); after != free_sizes_.end()) {
        room->second += after->second;
        free_sizes_.erase(after);
    }
}

} // namespace nsgx
