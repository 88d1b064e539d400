// The monitor's part in cloning: see abi/cloning.h.
#pragma once

#include "monitor/keys.hpp"
#include "monitor/shared_file.hpp"

#include <map>
#include <memory>

namespace nsgx {

class MemoryMeter;

/// Both layers are sealed. There need be no base.
struct Snapshot {
    std::shared_ptr<SharedFile> own, base;
};

/// A cloneable enclave: all that a copy is made from. The plan and the identity are the monitor's own.
class Original {
public:
    Original(const nsgx_plan &own_plan, const Identity &own_identity)
        : plan(own_plan), identity(own_identity) {}

    void offer(const std::shared_ptr<const Snapshot> &snapshot);
    /// Throws Error if it has taken none, or nothing runs on that any more.
    std::shared_ptr<const Snapshot> latest_snapshot() const;

    const nsgx_plan plan;
    const Identity identity;

private:
    mutable std::mutex mutex_;
    std::weak_ptr<const Snapshot> latest_;
};

/// One app's cloneable enclaves. The app names one by the base of its area, and can name none of another app.
class Originals {
public:
    void add(const std::shared_ptr<const Original> &original);
    /// Throws Error if there is none.
    std::shared_ptr<const Original> find(uint64_t area_base);

private:
    std::mutex mutex_;
    std::map<uint64_t, std::weak_ptr<const Original>> by_area_;
};

/// One cloneable enclave's requests. It must outlive the cell, whose pages it keeps.
class SnapshotServer {
public:
    /// `origin` is null unless the enclave is a copy, and `meter` unless this is the service.
    SnapshotServer(Originals &originals, Account &account, MemoryMeter *meter, const nsgx_plan &plan,
                   const Identity &identity, std::shared_ptr<const Snapshot> origin);

    /// False if the request makes no sense, or the cell has gone. Throws Error.
    bool serve(const nsgx_cell_request &request, const Descriptor &socket);

private:
    std::shared_ptr<SharedFile> base() const;
    bool begin(const Descriptor &socket);
    void seal(bool uses_base);

    Account &account_;
    MemoryMeter *meter_;
    const std::shared_ptr<Original> original_;
    std::shared_ptr<const Snapshot> mapped_;
    std::shared_ptr<SharedFile> draft_;
    bool may_fetch_;
};

} // namespace nsgx
