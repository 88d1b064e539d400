#include "support/socket.hpp"

#include "support/error.hpp"

#include <poll.h>
#include <sys/socket.h>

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

} // namespace

std::pair<Descriptor, Descriptor> socket_pair() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "create a socket");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool send_message(const Descriptor &socket, ByteView message, const std::vector<int> &files) {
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

    if (TEMP_FAILURE_RETRY(sendmsg(socket.get(), &header, MSG_NOSIGNAL)) >= 0)
        return true;
    if (!peer_has_gone())
        fail_errno(SGX_ERROR_UNEXPECTED, "send a message");
    return false;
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

    const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket.get(), &header, MSG_CMSG_CLOEXEC));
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
