// The addresses that an enclave and its cell take, reserved in the app so that they mean the same on both
// sides.
#pragma once

#include "abi/launch.h"
#include "support/mapping.hpp"

#include <memory>

namespace nsgx {

class Placement {
public:
    /// Anywhere, at a multiple of `size`.
    explicit Placement(uint64_t size);
    /// With the image at a fixed address, in a range that may be larger.
    Placement(nsgx_range image, nsgx_range range);

    /// Reserves the cell's code and the marshalling buffer, as large as the address space allows.
    void reserve_area(uint64_t slot_count);

    /// For a copy of the enclave: the same image, and another area of the same shape.
    Placement for_copy() const;

    nsgx_range image() const { return image_; }
    nsgx_range range() const { return range_; }
    const nsgx_area &area() const { return area_; }
    nsgx_range area_range() const { return {area_.base, nsgx_area_end(&area_) - area_.base}; }

    /// The shared heap's pages, which may outlive the rest.
    Mapping take_shared_heap();

    /// Unmaps everything now.
    void release() {
        image_mapping_.reset();
        area_mapping_ = {};
    }

    /// In a forked child, which may have reused the addresses that it did not inherit.
    void abandon_image() { image_mapping_->abandon(); }

private:
    Placement() = default;

    std::shared_ptr<Mapping> image_mapping_; ///< reserved for as long as any copy is there
    nsgx_range image_{};
    nsgx_range range_{};
    Mapping area_mapping_;
    nsgx_area area_{};
};

inline bool overlap(nsgx_range first, nsgx_range second) {
    return first.address - second.address < second.size || second.address - first.address < first.size;
}

} // namespace nsgx
