// Counts a cell's threads, whatever code runs in it.
//
// RLIMIT_NPROC cannot, since all cells have one user. So the kernel holds each of the cell's `clone` calls
// until the monitor answers (seccomp_unotify(2)). The answer depends on no argument that could change
// meanwhile, and the cell can add no filter that would overrule this one. Its threads end only together, so
// calls allowed are threads alive.
#pragma once

#include "monitor/account.hpp"
#include "support/descriptor.hpp"

namespace nsgx {

class ThreadGate {
public:
    /// Applies to the cell that this thread starts next, and charges its first thread. A thread can make
    /// only one gate. Throws Error.
    explicit ThreadGate(Account &account);

    /// Readable while a call waits.
    int requests() const { return listener_.get(); }
    void answer();

private:
    Charge threads_;
    Descriptor listener_;
};

} // namespace nsgx
