// The monitor's part in cloning: see abi/cloning.h.
#pragma once

#include "monitor/keys.hpp"
#include "monitor/shared_file.hpp"

#include <map>
#include <memory>

namespace nsgx {

class MemoryMeter;

/// All that a copy is made from. The plan and the identity are the monitor's own.
struct Snapshot {
    nsgx_plan plan;
    Identity identity;
    std::shared_ptr<SharedFile> own, base; ///< both sealed; there need be no base
};

/// The latest snapshot of each of one app's enclaves. The app names an enclave by the base of its area, and
/// can name none of another app.
class SnapshotShelf {
public:
    void put(const std::shared_ptr<const Snapshot> &snapshot);
    /// Throws Error if there is none.
    std::shared_ptr<const Snapshot> find(uint64_t area_base);

private:
    std::mutex mutex_;
    std::map<uint64_t, std::weak_ptr<const Snapshot>> latest_;
};

/// One cloneable enclave's requests. It must outlive the cell, whose pages it keeps.
class SnapshotServer {
public:
    /// `origin` is null unless the enclave is a copy, and `meter` unless this is the service.
    SnapshotServer(SnapshotShelf &shelf, Account &account, MemoryMeter *meter, const nsgx_plan &plan,
                   const Identity &identity, std::shared_ptr<const Snapshot> origin);

    /// False if the request makes no sense, or the cell has gone. Throws Error.
    bool serve(const nsgx_cell_request &request, const Descriptor &socket);

private:
    std::shared_ptr<SharedFile> base() const;
    bool begin(const Descriptor &socket);
    void seal(bool uses_base);

    SnapshotShelf &shelf_;
    Account &account_;
    MemoryMeter *meter_;
    const nsgx_plan plan_;
    const Identity identity_;
    std::shared_ptr<const Snapshot> mapped_;
    std::shared_ptr<SharedFile> draft_;
    bool may_fetch_;
};

} // namespace nsgx
