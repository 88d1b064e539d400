#pragma once

#include "cell/bell.h"

#include <array>
#include <chrono>

namespace nsgx {

struct Message {
    uint64_t kind = 0;
    std::array<uint64_t, 3> values{};
};

/// The app's end of one mailbox, for one thread at a time.
class Port {
public:
    Port() = default;
    explicit Port(nsgx_mailbox *mailbox) : mailbox_(mailbox) {}

    nsgx_mailbox &mailbox() const { return *mailbox_; }

    /// Starts taking the mailbox's line from the cell's CPU. For just before a post, or the cell takes it
    /// back.
    void prepare() const { __asm__ volatile("prefetchw %0" : : "m"(mailbox_->kind)); }

    /// False, with nothing posted, if the last reply no longer stands.
    bool post(const Message &request) {
        if (nsgx_bell_number(&mailbox_->to_app) != number_)
            return false;
        NSGX_WRITE_ONCE(mailbox_->kind, request.kind);
        NSGX_WRITE_ONCE(mailbox_->values[0], request.values[0]);
        NSGX_WRITE_ONCE(mailbox_->values[1], request.values[1]);
        NSGX_WRITE_ONCE(mailbox_->values[2], request.values[2]);
        answered_ = number_;
        number_++;
        nsgx_bell_ring(&mailbox_->to_cell, number_, &waiter_);
        return true;
    }

    /// Both return whether the bell has rung since the last post.
    bool poll() { return nsgx_bell_poll(&mailbox_->to_app, answered_, &waiter_, cell_cpu_); }
    bool sleep(std::chrono::microseconds limit) {
        const timespec timeout{limit.count() / 1000000, limit.count() % 1000000 * 1000};
        return nsgx_bell_sleep(&mailbox_->to_app, answered_, &waiter_, &timeout);
    }

    /// Like sleep, but the time counts as this thread's CPU time, as an ECALL's does on SGX.
    bool stay_busy(std::chrono::microseconds limit) {
        const auto end = std::chrono::steady_clock::now() + limit;
        while (nsgx_bell_number(&mailbox_->to_app) == answered_) {
            if (std::chrono::steady_clock::now() >= end)
                return false;
            NSGX_SYSTEM(__NR_sched_yield);
        }
        return true;
    }

    /// After the bell has rung. The kind is 0 if the reply is not to our request.
    Message reply() {
        cell_cpu_ = NSGX_READ_ONCE(mailbox_->to_app.ringer_cpu);
        if (nsgx_bell_number(&mailbox_->to_app) != number_)
            return {};
        return {NSGX_READ_ONCE(mailbox_->kind),
                {NSGX_READ_ONCE(mailbox_->values[0]), NSGX_READ_ONCE(mailbox_->values[1]),
                 NSGX_READ_ONCE(mailbox_->values[2])}};
    }

    /// Whether our request still stands. Also wakes the cell, in case a stray write hid that it sleeps.
    bool confirm_request() {
        nsgx_bell_wake(&mailbox_->to_cell);
        return nsgx_bell_number(&mailbox_->to_cell) == number_;
    }

private:
    nsgx_mailbox *mailbox_ = nullptr;
    uint32_t number_ = 0;
    uint32_t answered_ = 0;
    uint32_t cell_cpu_ = 0;
    nsgx_waiter waiter_{};
};

} // namespace nsgx
