// System calls here are raw, so that a sanitizer in the app does not judge reads of whole pages.
#include "urts/window.hpp"

#include "abi/system.h"
#include "support/error.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <cerrno>

namespace nsgx {
namespace {

constexpr uint64_t page_size = NSGX_PAGE_SIZE;
/// At each end of the window.
constexpr size_t pages_kept = 1024;

/// How many whole pages a write took from the app.
uint64_t pages_copied(long result) {
    if (result < 0 && result != -EFAULT) {
        errno = static_cast<int>(-result);
        fail_errno(SGX_ERROR_OUT_OF_MEMORY, "copy app memory for the enclave");
    }
    return result < 0 ? 0 : result / NSGX_PAGE_SIZE;
}

} // namespace

Window::Window(Descriptor file)
    : file_(std::move(file)), view_(0, (capacity + snapshot_capacity) * page_size, PROT_READ | PROT_WRITE,
                                    MAP_SHARED, file_.get(), 0, "map the lending window") {
    madvise(view_.data(), view_.size(), MADV_DONTDUMP);
}

nsgx_range Window::fill(nsgx_range pages) {
    while (used_.test(low_))
        low_++;
    while (used_.test(high_ - 1))
        high_--;
    const size_t first = pages.size == page_size ? high_ - 1 : low_;
    size_t count = 1;
    while (count < pages.size / page_size && first + count < high_ && !used_[first + count])
        count++;

    count = pages_copied(
        NSGX_SYSTEM(__NR_pwrite64, file_.get(), pages.address, count * page_size, first * page_size));
    for (size_t index = first; index < first + count; index++)
        used_[index] = true;
    needs_trim_ |= first + count > pages_kept && first < capacity - pages_kept;
    return {first * page_size, count * page_size};
}

std::span<const PageWords> Window::snapshot(std::span<const uint64_t> addresses) {
    std::array<iovec, snapshot_capacity> sources;
    const size_t count = std::min(addresses.size(), sources.size());
    for (size_t index = 0; index < count; index++)
        sources[index] = {reinterpret_cast<void *>(addresses[index]), NSGX_PAGE_SIZE};
    const long result = NSGX_SYSTEM(__NR_pwritev, file_.get(), sources.data(), count, capacity * page_size);
    return {&page(capacity * page_size), pages_copied(result)};
}

void Window::give_back(uint64_t offset) {
    const size_t index = offset / page_size;
    used_[index] = false;
    low_ = std::min(low_, index);
    high_ = std::max(high_, index + 1);
}

void Window::trim() {
    if (!std::exchange(needs_trim_, false))
        return;
    for (size_t first = pages_kept, end = 0; first < capacity - pages_kept; first = end + 1) {
        for (end = first; end < capacity - pages_kept && !used_[end];)
            end++;
        if (end > first)
            NSGX_SYSTEM(__NR_fallocate, file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                        first * page_size, (end - first) * page_size);
    }
}

bool app_can_write(nsgx_range pages) {
    long result = -EINTR;
    while (result == -EINTR)
        result = NSGX_SYSTEM(__NR_madvise, pages.address, pages.size, MADV_POPULATE_WRITE);
    return result == 0;
}

} // namespace nsgx
