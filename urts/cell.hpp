// The app's end of an enclave's cell: the few things that the rest of urts may ask of it, in any mode.
#pragma once

#include "abi/level.h"
#include "support/valgrind.hpp"
#include "urts/backend.hpp"
#include "urts/lender.hpp"
#include "urts/monitor_client.hpp"
#include "urts/placement.hpp"
#include "urts/port.hpp"

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

namespace nsgx {

/// Selects the constructors that clone.
struct Copy {
    std::function<void()> take_snapshot; ///< empty if the latest will do
};

/// Every method throws Error (SGX_ERROR_ENCLAVE_LOST) once the cell has ended.
class Cell {
public:
    /// Has the monitor measure `file` and start the cell. `request` needs neither addresses nor mode.
    Cell(Placement placement, uint64_t slot_count, nsgx_monitor_request request, const Descriptor &file,
         const Provenance &provenance);
    /// Has the monitor start a cell from the latest snapshot of `original`, which is an isolated one.
    Cell(const Cell &original, const Copy &copy);
    Cell(const Cell &) = delete;
    ~Cell();

    const Placement &placement() const { return placement_; }
    const sgx_target_info_t &target_info() const { return target_info_; }
    nsgx_level level() const { return level_; }
    uint32_t plan_flags() const { return flags_; }
    /// The cell's id, or 0 unless this user may look into it.
    pid_t visible_process() const { return visible_process_; }
    bool shares_app_memory() const { return (flags_ & NSGX_PLAN_SHARED) != 0; }
    bool confines_enclave() const { return (flags_ & (NSGX_PLAN_SHARED | NSGX_PLAN_LENDING)) == 0; }
    bool allows_hot_calls() const { return backend_->allows_hot_calls() && !is_under_valgrind_; }
    uint64_t pages_lent() const { return lender_ ? lender_->pages_lent() : 0; }
    Mapping take_shared_heap() { return placement_.take_shared_heap(); }

    /// Whether a crossing has nothing to do: the cell lives, and no page is lent.
    bool needs_no_care() const {
        return !ended_.load(std::memory_order_relaxed) && !(lender_ && lender_->has_loans());
    }

    /// Gives that TCS a thread and that slot, and returns the port to it.
    Port start_thread(uint64_t slot, uint64_t tcs_address);

    /// Runs the enclave until it exits, makes a HotCall, faults to a raw loader, crashes, or the request is
    /// refused. `registers` is for raw requests, in and out.
    Message run(Port &port, const Message &request, nsgx_registers *registers = nullptr);

    /// Goes on with `run` after a posted call, which takes no answer.
    Message run_on(Port &port);

    /// Returns 0 or an errno.
    int command(const Message &request);

    /// As much of the range as a debug enclave's pages allow, from its start.
    Bytes debug_read(uint64_t address, size_t size);

    /// Ends the cell, and with it every wait. Safe from any thread.
    void stop(const std::string &cause);

    /// Whether the cell has ended, without waiting.
    bool has_ended();

    /// In a forked child: lets go of everything, and makes the marshalling buffer private and empty.
    void disown();

private:
    bool start_beside(const std::function<void()> &take_snapshot, nsgx_monitor_request request,
                      const MonitorChannel &original);
    void await_start(MonitorChannel &channel, const Provenance *provenance);
    Message exchange(Port &port, const Message &request, bool runs_enclave);
    Message await_reply(Port &port, bool runs_enclave);
    Message follow(Port &port, Message reply, nsgx_registers *registers);
    void wait_long(Port &port, bool runs_enclave);
    int command_on(Port &port, const Message &request);
    Lender::Commander commander(Port *port);
    Message serve_interruption(Port &port, const Message &reply);
    [[noreturn]] void fail_scrambled();
    [[noreturn]] void fail_ended();

    Placement placement_;
    uint32_t flags_ = 0;
    bool stays_busy_;
    bool is_under_valgrind_ = valgrind::is_running();
    pid_t visible_process_ = 0;
    std::optional<MonitorChannel> channel_;
    std::unique_ptr<Backend> backend_;
    sgx_target_info_t target_info_{};
    nsgx_level level_ = NSGX_LEVEL_NONE;
    std::optional<Lender> lender_;

    std::mutex control_lock_; ///< taken after the lender's
    Port control_;
    std::vector<nsgx_mailbox *> mailboxes_; ///< of the threads that were started; under end_lock_

    std::mutex end_lock_;
    std::atomic<bool> ended_ = false;
    std::string end_cause_;
    bool end_confirmed_ = false;
    bool is_inherited_ = false;
};

} // namespace nsgx
