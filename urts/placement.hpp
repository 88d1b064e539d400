// The addresses that an enclave and its cell take, reserved in the app so that they mean the same on both
// sides.
#pragma once

#include "abi/launch.h"
#include "support/mapping.hpp"

namespace nsgx {

class Placement {
public:
    /// Anywhere, at a multiple of `size`.
    explicit Placement(uint64_t size);
    /// With the image at a fixed address, in a range that may be larger.
    Placement(nsgx_range image, nsgx_range range);

    /// Reserves the cell's code and the marshalling buffer, as large as the address space allows.
    void reserve_area(uint64_t slot_count);

    nsgx_range image() const { return {image_.address(), image_.size()}; }
    nsgx_range range() const { return range_; }
    const nsgx_area &area() const { return area_; }
    nsgx_range area_range() const { return {area_.base, nsgx_area_end(&area_) - area_.base}; }

    /// The shared heap's pages, which may outlive the rest.
    Mapping take_shared_heap();

    /// Unmaps everything now.
    void release() {
        image_ = {};
        area_mapping_ = {};
    }

    /// In a forked child, which may have reused the addresses that it did not inherit.
    void abandon_image() { image_.abandon(); }

private:
    Mapping image_;
    nsgx_range range_;
    Mapping area_mapping_;
    nsgx_area area_{};
};

inline bool overlap(nsgx_range first, nsgx_range second) {
    return first.address - second.address < second.size || second.address - first.address < first.size;
}

} // namespace nsgx
