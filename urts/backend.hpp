// The back end: how the cell of an enclave comes to run, and how it ends. That is all that the modes differ
// in. Calls go through the mailboxes in each, and never touch this.
#pragma once

#include "abi/launch.h"
#include "support/descriptor.hpp"

#include <sgx_report.h>

#include <memory>
#include <string>
#include <vector>

namespace nsgx {

/// What a loader knows of the enclave that it brings.
struct Provenance {
    const nsgx_sigstruct &sigstruct;
    bool has_our_runtime;
};

/// One for each enclave. Destroying it waits for a cell that it started, which must have been told to end.
class Backend {
public:
    virtual ~Backend() = default;

    /// For `nsgx info`.
    virtual std::string describe() const = 0;

    /// The NSGX_PLAN_ flags to ask the monitor for.
    virtual uint32_t plan_flags() const = 0;

    virtual bool allows_hot_calls() const { return true; }

    /// Once the monitor has measured the enclave, with the descriptors that it sent. Throws Error.
    virtual void start(const Provenance &, const sgx_target_info_t &, std::vector<Descriptor>) {}

    /// The cell could not enter the enclave, with that errno. Throws Error if this back end can say why.
    virtual void explain_refusal(int) const {}

    /// A pidfd, if the cell is the app's child and not the monitor's; else -1.
    virtual int process() const { return -1; }

    /// In a forked child: lets go, and leaves the parent's enclave alone.
    virtual void disown() {}
};

/// The one that NSGX_MODE chooses. Throws Error if this machine cannot have it.
std::unique_ptr<Backend> open_backend();

/// The one of `isolated` mode, with those NSGX_PLAN_ flags.
std::unique_ptr<Backend> open_isolated_backend(uint32_t flags);

} // namespace nsgx
