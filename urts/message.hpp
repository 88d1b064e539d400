#pragma once

#include "abi/entry.h"
#include "abi/mailbox.h"

#include <array>

namespace nsgx {

/// A request to a cell thread, or what came back.
struct Message {
    uint64_t kind = 0; ///< an nsgx_message, or one of those below
    std::array<uint64_t, 3> values{};
};

/// What comes through a channel. No kind in a mailbox is this large.
constexpr uint64_t reply_hot = 1ULL << 32;            ///< RDI, RSI, and how far the untrusted RSP was lowered
constexpr uint64_t reply_hot_carried = reply_hot + 1; ///< likewise, and `ms` lies in the channel
constexpr uint64_t reply_posted = reply_hot + 2;      ///< an OCALL's number and `ms`; the enclave runs on

inline bool is_parking(const Message &reply) {
    return reply.kind == NSGX_REPLY_EXIT && static_cast<int32_t>(reply.values[0]) == NSGX_EXIT_PARKED;
}

} // namespace nsgx
