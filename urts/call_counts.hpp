// Counts an enclave's calls, for NSGX_STATS and for the callbacks of Intel's switchless configuration.
#pragma once

#include "urts/call_names.hpp"

#include <sgx_uswitchless.h>

#include <array>
#include <atomic>
#include <memory>

namespace nsgx {

class CallCounts {
public:
    enum Way {
        ordinary,
        hot,
        posted,
        way_count
    };

    CallCounts(CallNames names, const sgx_uswitchless_config_t &callbacks);

    /// With the same names and callbacks, and nothing counted.
    std::unique_ptr<CallCounts> for_copy() const;

    void count_ecall(int number, Way way) { count(SGX_USWITCHLESS_WORKER_TYPE_TRUSTED, number, way); }
    void count_ocall(int number, Way way) { count(SGX_USWITCHLESS_WORKER_TYPE_UNTRUSTED, number, way); }

    /// Raises START or EXIT for each worker that was configured. There are no such threads, so it is on one
    /// of its own: callbacks use START to pin theirs to a CPU.
    void tell_workers(sgx_uswitchless_worker_event_t event) const;

    /// A line for each call that was made, most frequent first. `bridges` are the app's, by number.
    std::string table(std::span<const void *const> bridges) const;

private:
    /// The runtime's own calls have negative numbers.
    static constexpr int lowest_number = -128, number_limit = 4096;

    struct Side {
        std::vector<CallName> names;
        std::array<std::array<std::atomic<uint64_t>, way_count>, number_limit - lowest_number> counts{};
        std::atomic<uint64_t> missed = 0;
    };

    void count(sgx_uswitchless_worker_type_t type, int number, Way way);
    void tell(sgx_uswitchless_worker_type_t type, sgx_uswitchless_worker_event_t event) const;

    std::array<Side, 2> sides_; ///< by worker type
    sgx_uswitchless_config_t callbacks_;
};

} // namespace nsgx
