// Unix sockets: listening, and whole messages with descriptors over SOCK_SEQPACKET.
#pragma once

#include "support/bytes.hpp"
#include "support/descriptor.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <string>
#include <utility>
#include <vector>

namespace nsgx {

std::pair<Descriptor, Descriptor> socket_pair();

/// A name that starts with @ is abstract. It is padded with zeros to the whole address, as AESM clients do.
sockaddr_un socket_address(const std::string &name);

/// False, with errno set, if it fails.
bool connect_to(const Descriptor &socket, const std::string &name);

/// A listening socket of that type, which never blocks and which any user may connect to. It takes the place
/// of a dead socket file, never of a live one or another kind of file. Call it before any thread starts.
Descriptor listen_on(const std::string &name, int type);

/// Who made or listens at the other end, in the kernel's words.
ucred peer_of(const Descriptor &socket);

/// A SOL_SOCKET option that is a number, or -1 if the descriptor is no socket.
int socket_option(const Descriptor &socket, int name);

/// False if the peer has gone. Never raises SIGPIPE.
bool send_message(const Descriptor &socket, ByteView message, const std::vector<int> &files = {});

/// The same, but a peer that has left no room for the message counts as gone. O_NONBLOCK would not do
/// for a socket that the peer supplied, since it can clear that flag.
bool send_without_waiting(const Descriptor &socket, ByteView message, const std::vector<int> &files = {});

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
