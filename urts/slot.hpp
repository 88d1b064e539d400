#pragma once

#include "urts/port.hpp"

#include <sys/types.h>

#include <atomic>

namespace nsgx {

/// What an enclave thread of Intel's libraries sleeps on, in an OCALL. A signal is kept until a wait takes
/// it.
class Event {
public:
    void signal() {
        if (state_.exchange(signalled) == awaited)
            NSGX_SYSTEM(__NR_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
    }

    /// `operation` is a futex wait, which says what `time` means. Returns 0, or the errno of what came first.
    int wait(const timespec *time, int operation) {
        long result = 0;
        if (uint32_t expected = quiet; state_.compare_exchange_strong(expected, awaited))
            result = NSGX_SYSTEM(__NR_futex, &state_, operation | FUTEX_PRIVATE_FLAG, awaited, time, 0,
                                 FUTEX_BITSET_MATCH_ANY);
        if (state_.exchange(quiet) == signalled)
            return 0;
        return result < 0 ? static_cast<int>(-result) : EINTR;
    }

    /// False if the time passed, or a signal handler ran, first.
    bool wait(std::chrono::seconds limit) {
        const timespec timeout{limit.count(), 0};
        return wait(&timeout, FUTEX_WAIT) == 0;
    }

private:
    enum : uint32_t {
        quiet,
        signalled,
        awaited
    };
    std::atomic<uint32_t> state_ = quiet;
};

/// One TCS, as the app sees it. Whoever moved `state` to `busy` owns the fields that are not atomic, and
/// keeps the enclave's cell alive.
struct alignas(128) Slot {
    enum State : uint32_t {
        unmade, ///< a dynamic TCS that the enclave has yet to make
        free,
        bound, ///< idle, but kept for one app thread: TCSPolicy 0
        busy,
        abandoned, ///< its thread was unwound out of an OCALL, in which the enclave still is
        closed     ///< the enclave is destroyed
    };

    bool claim(State from) { return state.compare_exchange_strong(from, busy, std::memory_order_acquire); }

    /// What its holder is doing, for people.
    const char *use() const {
        return state == bound       ? "idle, but bound by TCSPolicy 0 until it exits"
               : state == abandoned ? "left an OCALL by pthread_exit or an exception"
               : is_spawned         ? "started by the enclave"
               : is_inside          ? "in an ECALL"
                                    : "in an OCALL";
    }

    std::atomic<State> state = unmade;
    std::atomic<bool> is_inside = false;  ///< running enclave code, as opposed to an OCALL
    std::atomic<bool> is_spawned = false; ///< by the enclave, as opposed to called by the app
    std::atomic<pid_t> holder = 0;
    uint32_t index = 0;
    uint64_t tcs_address = 0;

    bool has_thread = false;
    uint32_t open_ocalls = 0;
    bool serves_posted_call = false; ///< so the TCS is running, and can take no nested ECALL
    Port port;
    uint64_t stack = 0; ///< the untrusted stack pointer
    uint64_t stack_limit = 0;
    uint64_t lowest_stack = 0;
    Event event;
};

} // namespace nsgx
