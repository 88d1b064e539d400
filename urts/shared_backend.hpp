#pragma once

#include "urts/backend.hpp"
#include "urts/keeper.hpp"

namespace nsgx {

/// Maps the enclave into the app, and clones the cell with the app's memory.
class SharedBackend : public Backend {
public:
    std::string describe() const override { return "shared: enclaves run in the app's memory"; }
    uint32_t plan_flags() const override { return NSGX_PLAN_SHARED; }
    void start(const Provenance &, const sgx_target_info_t &, std::vector<Descriptor> files) override;
    int process() const override { return child_.pidfd().get(); }
    void disown() override { child_.reap(); }

private:
    Mapping child_stack_;
    HiddenChild child_;
};

/// From the start of the monitor's pages file. Throws Error.
nsgx_plan read_plan(const Descriptor &pages);

} // namespace nsgx
