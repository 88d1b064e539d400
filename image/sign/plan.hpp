// Decides where an enclave's heap, threads and reserved memory lie. Every number here is measured, so it
// must be the one that Intel's signer picks.
#pragma once

#include "abi/metadata.h"
#include "image/elf.hpp"
#include "image/sign/config.hpp"

#include <vector>

namespace nsgx {

constexpr uint32_t ssa_frame_count = 2;

struct LayoutPlan {
    std::vector<nsgx_layout> table;        ///< for a platform with dynamic memory
    std::vector<nsgx_layout> static_table; ///< the same measurement, with nothing left to add or remove
    uint64_t enclave_size = 0;
    uint64_t tls_size = 0;
    uint64_t edmm_overhead = 0;

    /// The first entry of `table` with that id; a zero entry if there is none.
    nsgx_layout_entry find(uint16_t id) const;
};

/// `tcs_template` is where the metadata block will hold it. Throws Error if the enclave is too large.
LayoutPlan plan_layout(const Config &config, const ElfFile &elf, uint32_t ssa_frame_pages,
                       nsgx_directory tcs_template);

} // namespace nsgx
