// The monitor's own copy of an enclave that a client asked for, checked as ECREATE and EADD would.
#pragma once

#include "abi/monitor.h"
#include "image/image.hpp"
#include "monitor/keys.hpp"
#include "support/descriptor.hpp"

namespace nsgx {

/// Throws Error unless the area that an app proposes is possible, and apart from the enclave.
void check_area(const nsgx_plan &plan);

class Blueprint {
public:
    /// `content` is a copy of the client's file, and must outlive this. Throws Error.
    Blueprint(const nsgx_monitor_request &request, ByteView content);

    /// Complete but for the regions.
    const nsgx_plan &plan() const { return plan_; }
    /// Sorted by offset.
    const std::vector<PageRun> &present_runs() const { return present_runs_; }
    /// Where the cell keeps its state, as offsets from the image. Empty if it needs spare homes.
    const std::vector<uint64_t> &gaps() const { return gaps_; }
    /// How many bytes `initialise` hashes.
    uint64_t measured_size() const;

    /// Measures the pages and checks SIGSTRUCT: EINIT. `best_level` is what this monitor gives a release
    /// enclave in a cell that it started itself.
    Identity initialise(nsgx_level best_level) const;

    /// What `initialise` returns if it succeeds. Unchecked, so no key or report may depend on it.
    Identity claimed_identity(nsgx_level best_level) const;

private:
    void read_image();
    void read_page_list();
    void read_notes();
    void check_attributes() const;
    void check_addresses() const;
    void sort_runs();
    void find_gaps(const std::vector<PageRun> &added_runs);

    nsgx_monitor_request request_;
    ByteView content_;
    std::optional<Image> image_;
    std::vector<PageRun> runs_; ///< in the order of measurement
    std::vector<PageRun> present_runs_;
    std::vector<uint64_t> gaps_;
    nsgx_sigstruct sigstruct_{};
    sgx_misc_attribute_t attributes_{};
    nsgx_plan plan_{};
};

} // namespace nsgx
