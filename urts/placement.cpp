#include "urts/placement.hpp"

#include "support/error.hpp"
#include "support/valgrind.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace nsgx {
namespace {

// Only addresses: a page takes memory once it is touched.
constexpr uint64_t largest_slot = 4ULL << 30;
constexpr uint64_t smallest_slot = 1 << 20;
constexpr uint64_t slots_budget = 32ULL << 30;
/// Valgrind has few addresses to give, and its search for leaks touches every page.
constexpr uint64_t valgrind_slots_budget = 128 << 20;

Mapping reserve_for(const nsgx_area &area) {
    return Mapping::reserve(nsgx_area_end(&area) - area.base, NSGX_CELL_CODE_SIZE,
                            "reserve addresses for the marshalling buffer (see ulimit -v)");
}

} // namespace

Placement::Placement(uint64_t size)
    : image_mapping_(std::make_shared<Mapping>(
          Mapping::reserve(size, size, format("reserve {} MiB of addresses for the enclave", size >> 20)))),
      image_{image_mapping_->address(), size}, range_(image_) {}

Placement::Placement(nsgx_range image, nsgx_range range)
    : image_mapping_(
          std::make_shared<Mapping>(image.address, image.size, PROT_NONE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0,
                                    format("place the enclave at its fixed address {:#x}", image.address))),
      image_{image_mapping_->address(), image.size}, range_(range) {}

void Placement::reserve_area(uint64_t slot_count) {
    area_.slot_count = slot_count;
    const bool is_tight = valgrind::is_running();
    area_.slot_size = std::clamp(
        std::bit_floor((is_tight ? valgrind_slots_budget : slots_budget) / std::max<uint64_t>(slot_count, 1)),
        smallest_slot, largest_slot);
    for (;; area_.slot_size /= 4) {
        area_.shared_heap_size = std::min(is_tight ? valgrind_slots_budget / 2 : 4 * largest_slot,
                                          std::bit_ceil(slot_count) * area_.slot_size * 4);
        try {
            area_mapping_ = reserve_for(area_);
            break;
        } catch (const Error &) {
            if (area_.slot_size / 4 < smallest_slot)
                throw;
        }
    }
    area_.base = area_mapping_.address();
}

Placement Placement::for_copy() const {
    Placement copy;
    copy.image_mapping_ = image_mapping_;
    copy.image_ = image_;
    copy.range_ = range_;
    copy.area_mapping_ = reserve_for(area_);
    copy.area_ = area_;
    copy.area_.base = copy.area_mapping_.address();
    return copy;
}

Mapping Placement::take_shared_heap() {
    return area_mapping_.split(nsgx_shared_heap_base(&area_) - area_.base);
}

} // namespace nsgx
