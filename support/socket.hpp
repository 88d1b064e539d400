// Whole messages, with descriptors, over Unix SOCK_SEQPACKET sockets.
#pragma once

#include "support/bytes.hpp"
#include "support/descriptor.hpp"

#include <utility>
#include <vector>

namespace nsgx {

std::pair<Descriptor, Descriptor> socket_pair();

/// False if the peer has gone. Never raises SIGPIPE.
bool send_message(const Descriptor &socket, ByteView message, const std::vector<int> &files = {});

/// Waits for a message of exactly that size. False if the peer has gone; throws Error for any other size.
bool receive_bytes(const Descriptor &socket, std::span<uint8_t> message, std::vector<Descriptor> *files);

template <typename Message>
bool receive_message(const Descriptor &socket, Message &message, std::vector<Descriptor> *files = nullptr) {
    static_assert(std::is_trivially_copyable_v<Message>);
    return receive_bytes(socket, {reinterpret_cast<uint8_t *>(&message), sizeof message}, files);
}

/// The index of the first descriptor that is readable or closed, or -1 after `timeout_ms` (-1: never).
/// Negative descriptors are passed over.
int await_readable(const std::vector<int> &files, int timeout_ms);

} // namespace nsgx
