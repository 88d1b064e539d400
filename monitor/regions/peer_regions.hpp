// The monitor's part in peer regions: see abi/regions.h.
#pragma once

#include "monitor/keys.hpp"
#include "monitor/shared_file.hpp"

#include <list>
#include <map>
#include <memory>

namespace nsgx {

struct PeerRegion;

/// The regions of one app's enclaves that nobody has joined yet, oldest first.
struct RegionOffers {
    std::mutex mutex;
    std::list<std::shared_ptr<PeerRegion>> waiting;
};

/// One enclave's regions. It must outlive the cell, so that a peer which is told of its end can rely on that.
class RegionServer {
public:
    RegionServer(RegionOffers &offers, Account &account, const Identity &identity)
        : offers_(offers), account_(account), identity_(identity) {}
    RegionServer(const RegionServer &) = delete;
    ~RegionServer();

    /// False if the request makes no sense, or the cell has gone.
    bool serve(const nsgx_cell_request &request, const Descriptor &socket);

private:
    bool open(const nsgx_region_terms &terms, const Descriptor &socket);
    std::shared_ptr<PeerRegion> take_offer(const nsgx_region_terms &terms, std::string &hint);
    void leave(const std::shared_ptr<PeerRegion> &region);

    RegionOffers &offers_;
    Account &account_;
    const Identity identity_;
    std::map<uint64_t, std::shared_ptr<PeerRegion>> open_; ///< by address
};

} // namespace nsgx
