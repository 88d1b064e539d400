#pragma once

#include "monitor/blueprint.hpp"

#include <array>

namespace nsgx {

/// The descriptors that a cell starts with, and the monitor's ends of its socket and lifeline.
struct CellFiles {
    explicit CellFiles(const Blueprint &blueprint)
        : CellFiles(blueprint.plan(), blueprint.present_runs(), blueprint.gaps()) {}
    /// With no runs and no gaps, for a cell that gets its pages from a snapshot.
    CellFiles(const nsgx_plan &plan, const std::vector<PageRun> &runs, const std::vector<uint64_t> &gaps);

    /// About the most memory that making them takes, which a small file can make large.
    static uint64_t cost_of(const Blueprint &blueprint);

    std::array<Descriptor, NSGX_FILE_COUNT> for_cell;
    Descriptor socket;
    Descriptor lifeline;
};

} // namespace nsgx
