// The file through which app pages reach a cell. Its pages are used over and over, since having the kernel
// allocate and free one costs several times as much as filling it.
//
// App memory is read only by the kernel, on our behalf, so that a page which the app has unmapped or
// protected is an error and not a signal.
#pragma once

#include "abi/launch.h"
#include "support/mapping.hpp"
#include "urts/page_merge.hpp"

#include <bitset>

namespace nsgx {

class Window {
public:
    /// How many pages may be in use before the next fill, which may take up to `longest_fill` more.
    static constexpr size_t max_pages = 16384, longest_fill = 512;

    explicit Window(Descriptor file);

    /// Copies app pages in, from the first on, as far as they can be read and fit in one piece. Returns their
    /// offset and size.
    nsgx_range fill(nsgx_range pages);

    /// Copies of those app pages as they are now, from the first up to one that cannot be read. They last
    /// until the next call.
    std::span<const PageWords> snapshot(std::span<const uint64_t> addresses);

    PageWords &page(uint64_t offset) { return *reinterpret_cast<PageWords *>(view_.data() + offset); }

    /// For a page that the cell no longer maps.
    void give_back(uint64_t offset);

    /// Frees the memory of unused pages, but for a few.
    void trim();

    void close() { file_.reset(); }

private:
    static constexpr size_t capacity = max_pages + longest_fill, snapshot_capacity = 64;
    static_assert((capacity + snapshot_capacity) * NSGX_PAGE_SIZE <= NSGX_WINDOW_SIZE);

    Descriptor file_;
    Mapping view_; ///< the pages for loans, then those for snapshots
    std::bitset<capacity> used_;
    /// Every unused page lies between these. Single pages, which may stay for long, are taken from the top so
    /// that they do not break up the runs.
    size_t low_ = 0, high_ = capacity;
    bool needs_trim_ = false;
};

/// Whether the app itself could write to all those pages now.
bool app_can_write(nsgx_range pages);

} // namespace nsgx
