// The app's end of a TCS's channel: see abi/channel.h.
#pragma once

#include "abi/bell.h"
#include "abi/channel.h"
#include "urts/message.hpp"

#include <utility>

namespace nsgx {

/// For one thread at a time. It stays closed unless the enclave makes a HotCall on this TCS.
class Channel {
public:
    Channel() = default;
    explicit Channel(nsgx_channel *shared) : shared_(shared) {}

    explicit operator bool() const { return shared_ != nullptr; }
    nsgx_channel &shared() const { return *shared_; }

    /// Whether the latest message came this way and has no answer yet: the enclave polls, or has parked.
    bool awaits_answer() const { return awaits_answer_; }
    uint32_t enclave_cpu() const { return enclave_cpu_; }

    /// What changes when the enclave has something to say.
    nsgx_watch message_watch() const { return {&shared_->message.turn, turn_}; }
    nsgx_watch posted_watch() const { return {&head().size, 0}; }

    void publish_cpu(uint32_t cpu) {
        if (std::exchange(published_cpu_, cpu) != cpu)
            NSGX_WRITE_ONCE(shared_->responder_cpu, cpu);
    }

    /// The kind is 0 if it makes no sense.
    Message take_posted() {
        const uint32_t size = NSGX_READ_ONCE(head().size), room = size & ~15U;
        if (room == 0 || room > NSGX_POSTED_SIZE - sizeof(nsgx_posted_head) - posted_offset_)
            return {};
        const nsgx_posted_head &call = head();
        posted_offset_ += room;
        return {reply_posted,
                {static_cast<uint64_t>(NSGX_READ_ONCE(call.number)),
                 size & NSGX_POSTED_HAS_MS ? reinterpret_cast<uint64_t>(&call + 1) : 0}};
    }

    void rewind() {
        posted_offset_ = NSGX_POSTED_FIRST;
        NSGX_WRITE_ONCE(head().size, 0);
    }

    Message take_message() {
        const nsgx_hot_message &message = shared_->message;
        if (NSGX_READ_ONCE(message.turn) != ++turn_)
            return {};
        awaits_answer_ = true;
        enclave_cpu_ = NSGX_READ_ONCE(message.cpu);
        // Taking the line for the answer overlaps with serving the call.
        const int32_t number = NSGX_READ_ONCE(message.number);
        if (number != NSGX_EXIT_RETURN)
            __asm__ volatile("prefetchw %0" : : "m"(message));
        // A nested call may overwrite a carried `ms`, but a bridge has read its arguments by then.
        const bool carries = NSGX_READ_ONCE(message.carries);
        return {carries ? reply_hot_carried : reply_hot,
                {static_cast<uint64_t>(number),
                 carries ? reinterpret_cast<uint64_t>(message.carried) : NSGX_READ_ONCE(message.rsi),
                 NSGX_READ_ONCE(message.value)}};
    }

    /// Polls briefly for a message. False too if calls were posted, which come first.
    bool glimpse_message() const {
        const nsgx_watch message = message_watch(), posted = posted_watch();
        for (int poll = 0; poll < 32; poll++) {
            if (nsgx_any_changed(&message, 1))
                return !nsgx_any_changed(&posted, 1);
            __builtin_ia32_pause();
        }
        return false;
    }

    /// Passes on an ECALL or an OCALL's return. For anything else, has the enclave park.
    void answer(const Message &request) {
        nsgx_hot_message &message = shared_->message;
        const int32_t number =
            request.kind == NSGX_REQUEST_ENTER ? static_cast<int32_t>(request.values[0]) : NSGX_ENTRY_PARK;
        if (number >= 0) {
            NSGX_WRITE_ONCE(message.rsi, request.values[1]);
            NSGX_WRITE_ONCE(message.rsp, request.values[2]);
        } else {
            NSGX_WRITE_ONCE(message.value, static_cast<uint32_t>(request.values[1]));
        }
        NSGX_WRITE_ONCE(message.number, number);
        __atomic_store_n(&message.turn, ++turn_, __ATOMIC_RELEASE);
        awaits_answer_ = false;
    }

private:
    nsgx_posted_head &head() const {
        return *reinterpret_cast<nsgx_posted_head *>(shared_->posted + posted_offset_);
    }

    nsgx_channel *shared_ = nullptr;
    uint32_t turn_ = 0;
    uint32_t posted_offset_ = NSGX_POSTED_FIRST;
    uint32_t published_cpu_ = 0;
    uint32_t enclave_cpu_ = 0;
    bool awaits_answer_ = false;
};

} // namespace nsgx
