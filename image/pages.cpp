#include "image/pages.hpp"

#include <algorithm>
#include <cstring>

namespace nsgx {
namespace {

void write_fill(uint32_t fill, uint64_t position, std::span<uint8_t> out) {
    const ByteView pattern = bytes_of(fill);
    if (fill == pattern[0] * 0x01010101U) {
        std::ranges::fill(out, pattern[0]);
        return;
    }
    for (uint8_t &byte : out)
        byte = pattern[position++ % pattern.size()];
}

/// What EADD leaves of the byte at that offset in a TCS page.
uint8_t kept_tcs_bits(uint64_t offset) {
    nsgx_tcs kept;
    std::memset(&kept, 0xff, sizeof kept);
    kept.state = 0;
    kept.flags = ~NSGX_TCS_DBGOPTIN;
    kept.cssa = 0;
    kept.aep = 0;
    return bytes_of(kept)[offset];
}

} // namespace

bool can_be_added(uint64_t secinfo_flags) {
    const uint64_t type = secinfo_flags & ~NSGX_SECINFO_PERMISSIONS;
    const bool write_only = (secinfo_flags & (NSGX_SECINFO_R | NSGX_SECINFO_W)) == NSGX_SECINFO_W;
    return type == NSGX_SECINFO_TCS || (type == NSGX_SECINFO_REG && !write_only);
}

void read_content(const PageRun &run, uint64_t position, std::span<uint8_t> out) {
    write_fill(run.extended() ? run.fill : 0, position, out);
    if (!run.extended())
        return;

    const uint64_t end = position + out.size();
    const uint64_t first = std::max(position, run.bytes_offset);
    const uint64_t last = std::min(end, run.bytes_offset + run.bytes.size());
    if (first < last)
        std::memcpy(&out[first - position], &run.bytes[first - run.bytes_offset], last - first);

    if (!run.is_tcs())
        return;
    for (uint64_t page = align_down(position, NSGX_PAGE_SIZE); page < end; page += NSGX_PAGE_SIZE)
        for (uint64_t at = std::max(page, position); at < std::min(page + sizeof(nsgx_tcs), end); at++)
            out[at - position] &= kept_tcs_bits(at - page);
}

} // namespace nsgx
