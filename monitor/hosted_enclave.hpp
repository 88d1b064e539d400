// The life of one enclave, on the thread that serves its channel.
#pragma once

#include "monitor/cell_process.hpp"
#include "monitor/leaves.hpp"
#include "monitor/monitor.hpp"
#include "monitor/service/memory_meter.hpp"
#include "monitor/service/thread_gate.hpp"

#include <chrono>
#include <functional>
#include <optional>

namespace nsgx {

/// Once the cell holds an enclave, nothing that the app or the cell does can make this thread wait: it also
/// enforces the service's limits.
class HostedEnclave {
public:
    /// Throws Error if the client may have no more enclaves.
    HostedEnclave(Monitor &monitor, const Client &client, const Descriptor &channel);

    /// Measures the file, starts the cell and sends the first reply. Throws Error.
    void launch(const nsgx_monitor_request &request, Descriptor file);

    /// The same for a copy of another of the client's enclaves.
    void launch_copy(const nsgx_monitor_request &request);

    /// Returns why the enclave ended.
    std::string serve();

private:
    void start_cell(const CellFiles &files);
    void await_snapshot();
    void tell_app(const Identity &identity, const CellFiles &files);
    void attend(const Identity &identity, const nsgx_plan &plan, CellFiles &files,
                std::shared_ptr<const Snapshot> origin = nullptr);
    bool serve_cell_request();
    bool serve_while_metering(const std::function<bool()> &serve_request);
    bool app_changed_user();

    Monitor &monitor_;
    const Client &client_;
    const Descriptor &channel_;
    Charge place_;
    std::optional<MemoryMeter> memory_; ///< both only under the service
    std::optional<ThreadGate> threads_;
    std::optional<LeafServer> leaves_;
    std::optional<SnapshotServer> snapshots_;
    std::optional<RegionServer> regions_;
    Descriptor socket_;
    Descriptor lifeline_;
    std::optional<CellProcess> process_; ///< none in shared mode; it ends before its charges do
    std::string app_users_;
    std::chrono::steady_clock::time_point next_user_check_;
    bool started_ = false;
};

} // namespace nsgx
