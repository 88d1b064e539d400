#include "support/socket.hpp"

#include "support/error.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

namespace nsgx {
namespace {

constexpr size_t max_files = 8;

struct FileSpace {
    alignas(cmsghdr) char bytes[CMSG_SPACE(max_files * sizeof(int))];
};

bool peer_has_gone() {
    return errno == EPIPE || errno == ECONNRESET;
}

bool send_with(int flags, const Descriptor &socket, ByteView message, const std::vector<int> &files) {
    iovec content{const_cast<uint8_t *>(message.data()), message.size()};
    msghdr header{};
    header.msg_iov = &content;
    header.msg_iovlen = 1;

    FileSpace space{};
    if (files.size() > max_files)
        fail(SGX_ERROR_UNEXPECTED, "too many descriptors for one message");
    if (!files.empty()) {
        const size_t size = files.size() * sizeof(int);
        header.msg_control = space.bytes;
        header.msg_controllen = CMSG_SPACE(size);
        cmsghdr *rights = CMSG_FIRSTHDR(&header);
        rights->cmsg_len = CMSG_LEN(size);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        std::memcpy(CMSG_DATA(rights), files.data(), size);
    }

    if (TEMP_FAILURE_RETRY(sendmsg(socket.get(), &header, MSG_NOSIGNAL | flags)) >= 0)
        return true;
    if (!peer_has_gone() && !(errno == EAGAIN && (flags & MSG_DONTWAIT)))
        fail_errno(SGX_ERROR_UNEXPECTED, "send a message");
    return false;
}

Descriptor make_socket(int type) {
    Descriptor made(socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!made)
        fail_errno(SGX_ERROR_SERVICE_UNAVAILABLE, "make a socket");
    return made;
}

void make_room(const std::string &path, int type) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) {
        // A folder under /run does not outlast a boot. If it cannot be made, binding says so.
        if (const size_t slash = path.rfind('/'); slash != std::string::npos)
            mkdir(path.substr(0, slash).c_str(), 0755);
        return;
    }
    if (!S_ISSOCK(status.st_mode))
        fail(SGX_ERROR_SERVICE_UNAVAILABLE, "cannot listen on {}: it exists and is not a socket", path);
    if (!connect_to(make_socket(type), path) && errno == ECONNREFUSED)
        unlink(path.c_str());
}

} // namespace

std::pair<Descriptor, Descriptor> socket_pair() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "create a socket");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

sockaddr_un socket_address(const std::string &name) {
    sockaddr_un address{AF_UNIX, {}};
    if (name.empty() || name.size() >= sizeof address.sun_path)
        fail(SGX_ERROR_INVALID_PARAMETER, "a socket's name must have 1 to {} bytes, unlike \"{}\"",
             sizeof address.sun_path - 1, name);
    name.copy(address.sun_path, name.size());
    if (name.starts_with('@'))
        address.sun_path[0] = '\0';
    return address;
}

bool connect_to(const Descriptor &socket, const std::string &name) {
    const sockaddr_un address = socket_address(name);
    return TEMP_FAILURE_RETRY(
               connect(socket.get(), reinterpret_cast<const sockaddr *>(&address), sizeof address)) == 0;
}

Descriptor listen_on(const std::string &name, int type) {
    const sockaddr_un address = socket_address(name);
    Descriptor made = make_socket(type);
    if (!name.starts_with('@'))
        make_room(name, type);
    const mode_t mask = umask(0111);
    const bool bound = bind(made.get(), reinterpret_cast<const sockaddr *>(&address), sizeof address) == 0;
    umask(mask);
    if (!bound || listen(made.get(), SOMAXCONN) != 0)
        fail_errno(SGX_ERROR_SERVICE_UNAVAILABLE, "listen on " + name);
    return made;
}

ucred peer_of(const Descriptor &socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "identify a socket's peer");
    return peer;
}

int socket_option(const Descriptor &socket, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    return getsockopt(socket.get(), SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

bool send_message(const Descriptor &socket, ByteView message, const std::vector<int> &files) {
    return send_with(0, socket, message, files);
}

bool send_without_waiting(const Descriptor &socket, ByteView message, const std::vector<int> &files) {
    return send_with(MSG_DONTWAIT, socket, message, files);
}

bool receive_bytes(const Descriptor &socket, std::span<uint8_t> message, std::vector<Descriptor> *files) {
    iovec content{message.data(), message.size()};
    FileSpace space{};
    msghdr header{};
    header.msg_iov = &content;
    header.msg_iovlen = 1;
    if (files) {
        header.msg_control = space.bytes;
        header.msg_controllen = sizeof space.bytes;
    }

    // A peer that closed with messages unread shows as one error, ahead of what it had sent.
    const auto receive = [&] { return TEMP_FAILURE_RETRY(recvmsg(socket.get(), &header, MSG_CMSG_CLOEXEC)); };
    ssize_t size = receive();
    if (size < 0 && errno == ECONNRESET)
        size = receive();
    if (size < 0 && !peer_has_gone())
        fail_errno(SGX_ERROR_UNEXPECTED, "receive a message");
    if (size < 0)
        return false;

    const cmsghdr *rights = files ? CMSG_FIRSTHDR(&header) : nullptr;
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
        for (size_t offset = 0; CMSG_LEN(offset) < rights->cmsg_len; offset += sizeof(int)) {
            int number = -1;
            std::memcpy(&number, CMSG_DATA(rights) + offset, sizeof number);
            files->emplace_back(number);
        }
    }
    if (size == 0)
        return false;
    if (files && (header.msg_flags & MSG_CTRUNC))
        fail(SGX_ERROR_OUT_OF_MEMORY, "cannot receive descriptors: too many open files");
    if (static_cast<size_t>(size) != message.size() || (header.msg_flags & MSG_TRUNC))
        fail(SGX_ERROR_INVALID_VERSION,
             "a message has the wrong size: libsgx_urts and nsgx-monitor do not match");
    return true;
}

int await_readable(const std::vector<int> &files, int timeout_ms) {
    std::vector<pollfd> watched;
    watched.reserve(files.size());
    for (const int file : files)
        watched.push_back({file, POLLIN, 0});
    if (TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), timeout_ms)) < 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "wait for a message");
    for (size_t index = 0; index < watched.size(); index++)
        if (watched[index].revents != 0)
            return static_cast<int>(index);
    return -1;
}

} // namespace nsgx
