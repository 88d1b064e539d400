// An enclave's pages, described without holding them: a heap of any size is one run.
#pragma once

#include "abi/metadata.h"
#include "support/bytes.hpp"

namespace nsgx {

/// Consecutive pages that are treated alike.
struct PageRun {
    uint64_t offset = 0;        ///< from the image's base; page-aligned
    uint64_t size = 0;          ///< whole pages
    uint64_t secinfo_flags = 0; ///< zero for a guard
    uint16_t layout_id = NSGX_LAYOUT_SEGMENT;
    uint16_t attributes = 0; ///< NSGX_PAGE_ bits

    /// The content: `fill` in every 32-bit word, overlaid by `bytes` from `bytes_offset` in the run.
    /// An image's runs have a fill or bytes but never both, and have neither unless they are extended.
    uint32_t fill = 0;
    uint64_t bytes_offset = 0;
    ByteView bytes = {};

    uint64_t end() const { return offset + size; }
    bool added() const { return (attributes & NSGX_PAGE_EADD) != 0; }
    bool extended() const { return added() && (attributes & NSGX_PAGE_EEXTEND) != 0; }
    /// Whether the pages exist when the enclave first runs.
    bool present() const { return added() && (attributes & NSGX_PAGE_EREMOVE) == 0; }
    bool is_tcs() const { return (secinfo_flags & NSGX_SECINFO_TYPE) == NSGX_SECINFO_TCS; }
    bool is_zero() const { return !extended() || (fill == 0 && bytes.empty()); }
};

/// Whether EADD accepts these SECINFO flags.
bool can_be_added(uint64_t secinfo_flags);

/// Fills `out` with the run's content from `position` on; the range lies in the run. Content that is not
/// measured reads as zero, and so do the fields of a TCS that EADD clears.
void read_content(const PageRun &run, uint64_t position, std::span<uint8_t> out);

} // namespace nsgx
