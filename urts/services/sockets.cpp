// Carries out what an enclave batches for its TCP sockets: see tlibs/hot/hot.h.
#include "urts/services/services.hpp"

#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <span>
#include <thread>

namespace nsgx {
namespace {

constexpr uint64_t most_credit = 512 << 10;

template <typename Value>
bool read_option(int descriptor, int level, int name, Value &value) {
    socklen_t size = sizeof value;
    return getsockopt(descriptor, level, name, &value, &size) == 0;
}

/// The kernel also refuses a send while this much is still unsent.
uint64_t unsent_limit(int descriptor) {
    static const uint64_t system_wide = [] {
        uint64_t limit = 0;
        return std::ifstream("/proc/sys/net/ipv4/tcp_notsent_lowat") >> limit ? limit : UINT32_MAX;
    }();
    uint32_t own = 0;
    return read_option(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, own) && own != 0 ? own : system_wide;
}

/// Unlike a descriptor, it is never used again.
uint64_t cookie_of(int descriptor) {
    uint64_t cookie = 0;
    read_option(descriptor, SOL_SOCKET, SO_COOKIE, cookie);
    return cookie;
}

} // namespace

BatchedSockets::BatchedSockets(size_t thread_count, uint32_t *failures,
                               std::function<bool()> enclave_has_ended)
    : carried_out_(thread_count), failures_(failures), enclave_has_ended_(std::move(enclave_has_ended)) {}

void BatchedSockets::grant_credit(nsgx_credit_service &request) const {
    uint8_t state = 0; // the first field of tcp_info
    uint32_t memory[SK_MEMINFO_VARS] = {};
    request.is_tcp = read_option(request.descriptor, IPPROTO_TCP, TCP_INFO, state);
    request.failures = reinterpret_cast<uint64_t>(failures_);
    request.credit = 0;
    if (state != TCP_ESTABLISHED || !read_option(request.descriptor, SOL_SOCKET, SO_MEMINFO, memory))
        return;
    // Half, since the kernel also charges for its own books.
    const uint64_t limit = std::min<uint64_t>(memory[SK_MEMINFO_SNDBUF], unsent_limit(request.descriptor));
    if (const uint64_t queued = memory[SK_MEMINFO_WMEM_QUEUED]; queued < limit)
        request.credit = std::min((limit - queued) / 2, most_credit);
}

void BatchedSockets::peek(nsgx_peek_service request) {
    auto &area = *reinterpret_cast<nsgx_peek_area *>(request.area);
    uint8_t *bytes = area.bytes;
    for (auto &socket : std::span(area.sockets, std::min<uint64_t>(request.count, NSGX_PEEK_COUNT))) {
        const ssize_t size = recv(socket.descriptor, bytes, NSGX_PEEK_SIZE, MSG_PEEK | MSG_DONTWAIT);
        if (size < 0 && errno != EAGAIN)
            note_failure(socket.descriptor);
        socket.size = std::max<ssize_t>(size, 0);
        bytes += std::max<ssize_t>(size, 0);
    }
}

/// EPIPE says that the peer had ended its stream in good order, or that the real error was told before.
void BatchedSockets::note_failure(int descriptor) {
    if (const int error = errno; error != EPIPE) {
        const std::lock_guard held(errors_lock_);
        errors_[descriptor] = {cookie_of(descriptor), error};
    }
    __atomic_fetch_add(failures_, 1, __ATOMIC_RELEASE);
}

void BatchedSockets::fetch_error(nsgx_error_service &request) {
    const std::lock_guard held(errors_lock_);
    const auto entry = errors_.extract(request.descriptor);
    request.error =
        entry && entry.mapped().first == cookie_of(request.descriptor) ? entry.mapped().second : 0;
}

/// Within its credit this waits only if the kernel is short of memory for sockets. The enclave has told its
/// program that the bytes were sent, so they must not be dropped while the connection lives.
bool BatchedSockets::send_all(const nsgx_socket_post &call, const char *bytes) const {
    for (size_t sent = 0; sent < call.size;) {
        const ssize_t size = send(call.descriptor, bytes + sent, call.size - sent,
                                  MSG_DONTWAIT | MSG_NOSIGNAL | (call.flags & MSG_MORE));
        if (size >= 0) {
            sent += size;
            continue;
        }
        if ((errno != EAGAIN && errno != EINTR && errno != ENOBUFS && errno != ENOMEM) ||
            enclave_has_ended_())
            return false;
        pollfd writable{call.descriptor, POLLOUT, 0};
        poll(&writable, 1, 100);
    }
    return true;
}

sgx_status_t BatchedSockets::carry_out(int service, const void *ms) {
    const nsgx_socket_post call = *static_cast<const nsgx_socket_post *>(ms);
    if (call.thread >= carried_out_.size())
        return SGX_ERROR_INVALID_PARAMETER;
    // For TCP, MSG_TRUNC drops the bytes and touches no buffer.
    if (service == NSGX_SERVICE_DISCARD)
        recv(call.descriptor, nullptr, call.size, MSG_TRUNC | MSG_DONTWAIT);
    else if (!send_all(call, static_cast<const char *>(ms) + sizeof call))
        note_failure(call.descriptor);
    std::atomic<uint64_t> &count = carried_out_[call.thread].value;
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return SGX_SUCCESS;
}

sgx_status_t BatchedSockets::settle(nsgx_settle_service request) const {
    if (request.thread >= carried_out_.size())
        return SGX_ERROR_INVALID_PARAMETER;
    for (int round = 0; carried_out_[request.thread].value.load(std::memory_order_acquire) < request.count;
         round++) {
        if (round < 16)
            std::this_thread::yield();
        else if (enclave_has_ended_())
            return SGX_ERROR_ENCLAVE_LOST;
        else
            std::this_thread::sleep_for(std::chrono::microseconds(std::min(round, 1000)));
    }
    return SGX_SUCCESS;
}

sgx_status_t BatchedSockets::serve(int service, void *ms) {
    switch (service) {
    case NSGX_SERVICE_CREDIT:
        grant_credit(*static_cast<nsgx_credit_service *>(ms));
        return SGX_SUCCESS;
    case NSGX_SERVICE_PEEK:
        peek(*static_cast<const nsgx_peek_service *>(ms));
        return SGX_SUCCESS;
    case NSGX_SERVICE_ERROR:
        fetch_error(*static_cast<nsgx_error_service *>(ms));
        return SGX_SUCCESS;
    case NSGX_SERVICE_SETTLE:
        return settle(*static_cast<const nsgx_settle_service *>(ms));
    default:
        return carry_out(service, ms);
    }
}

} // namespace nsgx
