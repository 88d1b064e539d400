// Charges a cell's memory to its user, by the kernel's own counts.
//
// No resource limit fits: an enclave reserves far more than it touches, and most of its memory files are
// holes. So the monitor samples, often while the cell runs and seldom while it is idle. A user can pass its
// limit by what its cells touch between two samples.
#pragma once

#include "monitor/account.hpp"
#include "monitor/cell_files.hpp"
#include "monitor/shared_file.hpp"

#include <chrono>
#include <ctime>
#include <memory>

namespace nsgx {

/// Another thread may call `insist_on_limit` and `include`.
class MemoryMeter {
public:
    /// Charges the cell's files. Throws Error.
    MemoryMeter(Account &account, const CellFiles &files);

    /// Charges the process too. It must have finished exec, or the kernel would give the monitor's counts.
    /// Throws Error.
    void watch(pid_t cell);

    /// The time until the next sample, or -1 while no process is watched.
    int due_in_ms() const;

    /// Takes a sample if one is due. False if the cell has outgrown what its user has left.
    bool is_within_limit();

    /// Takes one now. Throws Error if it has.
    void insist_on_limit();

    /// Also samples a file, unless null, that the cell was given: by reading a hole it can make one grow.
    void include(const std::shared_ptr<SharedFile> &file);

private:
    using Clock = std::chrono::steady_clock;

    uint64_t sample() const;
    bool charge_all();

    Account &account_;
    std::mutex mutex_; ///< for the charge and the shared files
    Charge bytes_;
    uint64_t sealed_size_; ///< of the one file that cannot change
    std::vector<Descriptor> files_;
    std::vector<std::weak_ptr<ChargedFile>> shared_files_;
    pid_t cell_ = 0;
    clockid_t cell_clock_ = 0;
    std::chrono::nanoseconds cpu_time_{}; ///< at the last sample
    std::chrono::milliseconds period_{};
    Clock::time_point due_;
};

} // namespace nsgx
