// The sparse file through which app pages reach a cell. An app address is also its offset there.
//
// App memory is read only by the kernel, on our behalf, so that a page which the app has unmapped or
// protected is an error and not a signal.
#pragma once

#include "abi/launch.h"
#include "support/mapping.hpp"
#include "urts/page_merge.hpp"

#include <unordered_map>

namespace nsgx {

class Window {
public:
    static constexpr size_t snapshot_capacity = NSGX_WINDOW_SCRATCH_SIZE / NSGX_PAGE_SIZE;

    explicit Window(Descriptor file) : file_(std::move(file)) {}

    /// Copies app pages in. Returns the size of those that could be read, from the first on.
    uint64_t fill(nsgx_range pages);

    /// Copies of those app pages as they are now, from the first up to one that cannot be read. They last
    /// until the next call.
    std::span<const PageWords> snapshot(std::span<const uint64_t> addresses);

    /// The window's page for that address. The reference lasts until the next call.
    PageWords &page(uint64_t address);

    /// Frees the memory of pages that the cell no longer maps.
    void release(nsgx_range pages);

    void close() { file_.reset(); }

private:
    Descriptor file_;
    Mapping scratch_;
    std::unordered_map<uint64_t, Mapping> views_;
};

/// Whether the app itself could write to all those pages now.
bool app_can_write(nsgx_range pages);

} // namespace nsgx
