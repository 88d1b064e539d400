// One enclave's requests for keys and reports.
#pragma once

#include "abi/monitor.h"
#include "cell/bell.h"
#include "monitor/keys.hpp"

namespace nsgx {

class LeafServer {
public:
    nsgx_cell_reply answer(Keys &keys, const Identity &caller, const nsgx_cell_request &request);

    /// Whether to look for the next request without sleeping. Waking this thread is most of a report's cost,
    /// so it stays up for a moment while requests follow each other closely. Yields the processor first.
    bool stays_awake();

private:
    RecentTarget recent_target_;
    nsgx_waiter waiter_{};
    uint64_t last_request_ = 0;
    uint64_t awake_until_ = 0;
};

} // namespace nsgx
