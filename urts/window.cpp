// System calls here are raw, so that a sanitizer in the app does not judge reads of whole pages.
#include "urts/window.hpp"

#include "cell/system.h"
#include "support/error.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <cerrno>

namespace nsgx {
namespace {

constexpr uint64_t view_size = 2 << 20;
constexpr size_t max_views = 256;

/// How many whole pages a write took from the app.
uint64_t pages_copied(long result) {
    if (result < 0 && result != -EFAULT) {
        errno = static_cast<int>(-result);
        fail_errno(SGX_ERROR_OUT_OF_MEMORY, "copy app memory for the enclave");
    }
    return result < 0 ? 0 : result / NSGX_PAGE_SIZE;
}

} // namespace

uint64_t Window::fill(nsgx_range pages) {
    return pages_copied(NSGX_SYSTEM(__NR_pwrite64, file_.get(), pages.address, pages.size, pages.address)) *
           NSGX_PAGE_SIZE;
}

std::span<const PageWords> Window::snapshot(std::span<const uint64_t> addresses) {
    if (scratch_.size() == 0)
        scratch_ = Mapping(0, NSGX_WINDOW_SCRATCH_SIZE, PROT_READ, MAP_SHARED, file_.get(),
                           NSGX_WINDOW_SCRATCH_OFFSET, "map the lending window");
    std::array<iovec, snapshot_capacity> sources;
    const size_t count = std::min(addresses.size(), sources.size());
    for (size_t index = 0; index < count; index++)
        sources[index] = {reinterpret_cast<void *>(addresses[index]), NSGX_PAGE_SIZE};
    const long result =
        NSGX_SYSTEM(__NR_pwritev, file_.get(), sources.data(), count, NSGX_WINDOW_SCRATCH_OFFSET);
    return {reinterpret_cast<const PageWords *>(scratch_.data()), pages_copied(result)};
}

PageWords &Window::page(uint64_t address) {
    const uint64_t start = align_down(address, view_size);
    auto view = views_.find(start);
    if (view == views_.end()) {
        if (views_.size() == max_views)
            views_.clear();
        Mapping mapping(0, view_size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), start,
                        "map the lending window");
        view = views_.emplace(start, std::move(mapping)).first;
    }
    return *reinterpret_cast<PageWords *>(view->second.data() + (address - start));
}

void Window::release(nsgx_range pages) {
    NSGX_SYSTEM(__NR_fallocate, file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, pages.address,
                pages.size);
}

bool app_can_write(nsgx_range pages) {
    long result = -EINTR;
    while (result == -EINTR)
        result = NSGX_SYSTEM(__NR_madvise, pages.address, pages.size, MADV_POPULATE_WRITE);
    return result == 0;
}

} // namespace nsgx
