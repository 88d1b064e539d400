// One enclave's requests for keys and reports.
#pragma once

#include "abi/bell.h"
#include "abi/desk.h"
#include "monitor/keys.hpp"
#include "support/mapping.hpp"

namespace nsgx {

class LeafServer {
public:
    LeafServer(Keys &keys, const Identity &caller, const nsgx_plan &plan, const Descriptor &epcm_file);

    /// For a request that came by the socket. The second of two in quick succession opens the desk.
    nsgx_cell_reply answer(const nsgx_cell_request &request);

    /// Serves a bounded number of requests at the desk. If it returns true the desk is still open, and the
    /// caller must come back without sleeping.
    bool attend_desk();

private:
    nsgx_cell_reply run_leaf(const nsgx_cell_request &request);
    nsgx_desk &desk() const { return *reinterpret_cast<nsgx_desk *>(desk_page_.data()); }

    Keys &keys_;
    const Identity caller_;
    RecentTarget recent_target_;
    Mapping desk_page_;
    nsgx_waiter waiter_{};
    uint64_t last_request_ = 0;
    bool desk_is_open_ = false;
};

} // namespace nsgx
