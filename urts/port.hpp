#pragma once

#include "urts/channel.hpp"
#include <chrono>

namespace nsgx {

/// The app's end of one mailbox, and of the channel beside it, for one thread at a time.
class Port {
public:
    Port() = default;
    explicit Port(nsgx_mailbox *mailbox) : mailbox_(mailbox) {}

    nsgx_mailbox &mailbox() const { return *mailbox_; }
    Channel &channel() { return channel_; }

    /// Starts taking the next request's line from the cell's CPU. For just before a post, or the cell takes
    /// it back.
    void prepare() const {
        __asm__ volatile("prefetchw %0"
                         :
                         : "m"(channel_.awaits_answer() ? channel_.shared().message.turn : mailbox_->kind));
    }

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

    /// Whether the enclave thread is still polling its channel.
    bool finds_it_polling() const { return channel_.awaits_answer() && !has_rung(); }

    /// Whether the two threads were last seen on different CPUs.
    bool is_apart() const { return cell_cpu_ != waiter_.cpu; }

    /// These three return whether there is a reply.
    bool poll() {
        return channel_ ? poll_all() : nsgx_bell_poll(&mailbox_->to_app, answered_, &waiter_, cell_cpu_);
    }

    bool sleep(std::chrono::microseconds limit) {
        const timespec timeout{limit.count() / 1000000, limit.count() % 1000000 * 1000};
        return channel_ ? sleep_on_all(timeout)
                        : nsgx_bell_sleep(&mailbox_->to_app, answered_, &waiter_, &timeout);
    }

    /// Like sleep, but the time counts as this thread's CPU time, as an ECALL's does on SGX.
    bool stay_busy(std::chrono::microseconds limit) {
        const auto end = std::chrono::steady_clock::now() + limit;
        while (channel_ ? !nsgx_any_changed(watches().data(), watch_count) : !has_rung()) {
            if (std::chrono::steady_clock::now() >= end)
                return false;
            NSGX_SYSTEM(__NR_sched_yield);
        }
        return true;
    }

    /// The oldest reply, once there is one. The kind is 0 if it is not to our request.
    Message reply() {
        if (channel_) {
            // The enclave writes these in the opposite order, so none that is older can be missed.
            const bool rung = has_rung();
            const nsgx_watch message = channel_.message_watch(), posted = channel_.posted_watch();
            const bool has_message = nsgx_any_changed(&message, 1);

            if (nsgx_any_changed(&posted, 1))
                return channel_.take_posted();
            if (has_message || !rung) {
                const Message taken = channel_.take_message();
                cell_cpu_ = channel_.enclave_cpu();
                return taken;
            }
        }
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
    static constexpr int watch_count = 3;

    bool has_rung() const { return nsgx_bell_number(&mailbox_->to_app) != answered_; }

    std::array<nsgx_watch, watch_count> watches() const {
        return {channel_.message_watch(), channel_.posted_watch(), {&mailbox_->to_app.word, answered_}};
    }

    bool poll_all() {
        const bool changed = nsgx_poll(watches().data(), watch_count, &waiter_, cell_cpu_);
        channel_.publish_cpu(waiter_.cpu);
        return changed;
    }

    bool sleep_on_all(const timespec &timeout) {
        uint32_t &flag = mailbox_->app_sleeps, &notice = channel_.shared().responder_sleeps;
        __atomic_store_n(&flag, NSGX_SLEEPS_ON_FLAG, __ATOMIC_RELAXED);
        __atomic_exchange_n(&notice, 1, __ATOMIC_SEQ_CST);
        // The enclave posts with no fence, so a call that missed the notice may still be on its way from
        // another CPU. That takes far less than this. Were it ever later, the time-out would find it.
        const auto all = watches();
        bool changed = nsgx_any_changed(all.data(), watch_count);
        for (int glance = 0; glance < 3 && !changed && cell_cpu_ != waiter_.cpu; glance++)
            changed = nsgx_glance(all.data(), watch_count, &waiter_);
        if (!changed)
            NSGX_SYSTEM(__NR_futex, &flag, FUTEX_WAIT, NSGX_SLEEPS_ON_FLAG, &timeout);
        NSGX_WRITE_ONCE(notice, 0);
        NSGX_WRITE_ONCE(flag, NSGX_AWAKE);
        nsgx_waiter_woke(&waiter_);
        channel_.publish_cpu(waiter_.cpu);
        return nsgx_any_changed(all.data(), watch_count);
    }

    nsgx_mailbox *mailbox_ = nullptr;
    uint32_t number_ = 0;
    uint32_t answered_ = 0;
    uint32_t cell_cpu_ = 0;
    nsgx_waiter waiter_{};
    Channel channel_;
};

} // namespace nsgx
