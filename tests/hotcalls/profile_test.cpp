// Occlum's profile, and through it the clock, the pool and socket batching.
#include "profile_u.h"
#include "support/enclave.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <atomic>
#include <thread>

namespace {

/// The calls that the enclave did not do without.
std::atomic<int> real_sends, real_receives, real_allocations, real_frees, real_clocks;

struct Connection {
    int inside = -1, outside = -1;
};

uint64_t nanoseconds(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000UL + now.tv_nsec;
}

std::string read_exactly(int socket, size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(recv(socket, bytes.data(), size, MSG_WAITALL), 0));
    return bytes;
}

class OcclumProfile : public testing::Test {
protected:
    OcclumProfile() { real_sends = real_receives = real_allocations = real_frees = real_clocks = 0; }

    ~OcclumProfile() override {
        for (const int descriptor : opened_)
            close(descriptor);
    }

    int keep(int descriptor) { return opened_.emplace_back(descriptor); }

    /// On loopback, and used enough for batching to have begun.
    Connection connect_pair() {
        sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
        auto *name = reinterpret_cast<sockaddr *>(&address);
        socklen_t size = sizeof address;
        const int listener = keep(socket(AF_INET, SOCK_STREAM, 0)),
                  outside = keep(socket(AF_INET, SOCK_STREAM, 0)), on = 1;
        EXPECT_TRUE(bind(listener, name, size) == 0 && listen(listener, 1) == 0 &&
                    getsockname(listener, name, &size) == 0 && connect(outside, name, size) == 0);
        const Connection made{keep(accept(listener, nullptr, nullptr)), outside};
        const timeval patience{20, 0};
        setsockopt(outside, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        for (const int end : {made.inside, outside})
            setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        epoll_event event{EPOLLIN, {.u64 = static_cast<uint64_t>(made.inside)}};
        epoll_ctl(watcher_, EPOLL_CTL_ADD, made.inside, &event);
        for (int round = 0; round < 4; round++)
            EXPECT_EQ(give(made.inside, "hi"), 2);
        EXPECT_EQ(read_exactly(outside, 8), "hihihihi");
        return made;
    }

    long give(int socket, const std::string &bytes) {
        long result = 0;
        EXPECT_EQ(send_bytes(enclave_, &result, socket, bytes.data(), bytes.size()), SGX_SUCCESS);
        return result;
    }

    std::string take(int socket, size_t room) {
        std::string bytes(room, '\0');
        long result = 0;
        EXPECT_EQ(receive_bytes(enclave_, &result, socket, bytes.data(), room), SGX_SUCCESS);
        return result < 0 ? strerrorname_np(static_cast<int>(-result)) : bytes.substr(0, result);
    }

    static void deliver(Connection to, const std::string &bytes) {
        int before = 0, now = 0;
        ioctl(to.inside, FIONREAD, &before);
        ASSERT_EQ(write(to.outside, bytes.data(), bytes.size()), bytes.size());
        ASSERT_TRUE(test::eventually(
            [&] { return ioctl(to.inside, FIONREAD, &now) == 0 && now - before == std::ssize(bytes); }));
    }

    std::vector<int> readable() {
        epoll_event events[128];
        int count = 0;
        EXPECT_EQ(await_readable(enclave_, &count, watcher_, events, std::size(events)), SGX_SUCCESS);
        std::vector<int> sockets(count);
        std::transform(events, events + count, sockets.begin(),
                       [](epoll_event event) { return event.data.fd; });
        return sockets;
    }

    const test::Variable on_{"NSGX_HOTCALLS", "1"};
    const test::Enclave enclave_{NSGX_ENCLAVE_PROFILE_ENCLAVE};
    std::vector<int> opened_;
    const int watcher_ = keep(epoll_create1(0));
};

} // namespace

void *occlum_ocall_posix_memalign(size_t alignment, size_t size) {
    void *memory = nullptr;
    real_allocations++;
    return posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
}

void occlum_ocall_free(void *ptr) {
    real_frees++;
    free(ptr);
}

void *u_malloc_ocall(int *error, size_t size) {
    *error = 0;
    return occlum_ocall_posix_memalign(16, size);
}

void u_free_ocall(void *p) {
    occlum_ocall_free(p);
}

void occlum_ocall_clock_gettime(clockid_t clockid, timespec *ts) {
    real_clocks++;
    clock_gettime(clockid, ts);
}

void occlum_ocall_gettimeofday(timeval *tv) {
    real_clocks++;
    gettimeofday(tv, nullptr);
}

int64_t occlum_ocall_sendmsg(int sockfd, const void *, socklen_t, const iovec *msg_iov, size_t msg_iovlen,
                             const void *, size_t, int flags) {
    const msghdr message{nullptr, 0, const_cast<iovec *>(msg_iov), msg_iovlen, nullptr, 0, 0};
    real_sends++;
    return sendmsg(sockfd, &message, flags);
}

int64_t occlum_ocall_recvmsg(int sockfd, void *, socklen_t, socklen_t *, iovec *msg_iov, size_t msg_iovlen,
                             void *, size_t, size_t *, int *, int flags) {
    msghdr message{nullptr, 0, msg_iov, msg_iovlen, nullptr, 0, 0};
    real_receives++;
    return recvmsg(sockfd, &message, flags);
}

int u_epoll_wait_ocall(int *, int epfd, epoll_event *events, int maxevents, int timeout) {
    return epoll_wait(epfd, events, maxevents, timeout);
}

int u_setsockopt_ocall(int *, int sockfd, int level, int optname, const void *optval, socklen_t optlen) {
    return setsockopt(sockfd, level, optname, optval, optlen);
}

int u_shutdown_ocall(int *, int sockfd, int how) {
    return shutdown(sockfd, how);
}

int u_close_ocall(int *, int) {
    return 0; // the test replaces the descriptor
}

TEST_F(OcclumProfile, AnEchoServerMakesNoCallForEachRequest) {
    std::vector<Connection> connections(100);
    std::generate(connections.begin(), connections.end(), [&] { return connect_pair(); });
    real_sends = 0;
    for (int round = 0; round < 5; round++) {
        const auto text_for = [&](Connection connection) {
            return std::string(connection.inside + round, 'a' + connection.inside % 26);
        };
        for (const Connection connection : connections)
            deliver(connection, text_for(connection));
        for (const int socket : readable())
            give(socket, take(socket, 16384));
        for (const Connection connection : connections)
            ASSERT_EQ(read_exactly(connection.outside, text_for(connection).size()), text_for(connection));
    }
    EXPECT_TRUE(readable().empty());
    EXPECT_EQ(real_receives + real_allocations + real_frees + real_sends, 0);
}

TEST_F(OcclumProfile, WhatWasPeekedAtAndNotTakenStaysReadable) {
    const Connection first = connect_pair(), second = connect_pair(), large = connect_pair();
    deliver(first, "abcdef");
    deliver(second, "ghi");
    deliver(large, std::string(5000, 'x'));
    ASSERT_EQ(readable().size(), 3);
    EXPECT_EQ(take(first.inside, 2), "ab");
    EXPECT_EQ(take(first.inside, 2), "cd");
    EXPECT_EQ(real_receives, 0);
    EXPECT_EQ(take(large.inside, 8000).size(), 5000);

    deliver(second, "jk");
    ASSERT_EQ(readable().size(), 2);
    EXPECT_EQ(take(first.inside, 9), "ef");
    EXPECT_EQ(take(second.inside, 9), "ghijk");
    EXPECT_EQ(take(second.inside, 9), "EAGAIN");
    EXPECT_TRUE(readable().empty());
}

TEST_F(OcclumProfile, APeerThatDoesNotReadGivesEagainAndLosesNothing) {
    for (const bool shrinks : {false, true}) {
        const Connection connection = connect_pair();
        EXPECT_EQ(shrinks ? shrink_buffer(enclave_, connection.inside) : SGX_SUCCESS, SGX_SUCCESS);
        std::string sent;
        long result = 0;
        for (size_t round = 0; round < 100000 && result >= 0; round++) {
            const std::string bytes(1 + round * 3701 % 20000, static_cast<char>(round));
            result = give(connection.inside, bytes);
            sent += bytes.substr(0, std::max(result, 0L));
        }
        EXPECT_EQ(result, -EAGAIN);
        EXPECT_TRUE(read_exactly(connection.outside, sent.size()) == sent);
    }
}

TEST_F(OcclumProfile, SendsOfSeveralThreadsKeepTheOrderOfTheirLock) {
    const Connection connection = connect_pair();
    constexpr uint32_t count = 4000;
    std::vector<std::jthread> threads(4);
    for (std::jthread &thread : threads)
        thread = std::jthread([&] {
            int result = -1;
            EXPECT_TRUE(send_numbers_in_turn(enclave_, &result, connection.inside, count) == SGX_SUCCESS &&
                        result == 0);
        });
    for (uint32_t number = 0; number < count; number++)
        ASSERT_EQ(read_exactly(connection.outside, sizeof number),
                  std::string(reinterpret_cast<char *>(&number), sizeof number));
}

TEST_F(OcclumProfile, FailuresShowInALaterCallAndNeverAsACleanEnd) {
    const Connection reset = connect_pair(), peeked = connect_pair(), ended = connect_pair(),
                     shut = connect_pair();
    const linger at_once{1, 0};
    for (const Connection connection : {reset, peeked})
        setsockopt(connection.outside, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    for (const Connection connection : {reset, peeked, ended})
        dup2(watcher_, connection.outside);
    ASSERT_TRUE(test::eventually([&] { return readable().size() == 3; }));
    EXPECT_EQ(give(reset.inside, "lost"), 4);
    EXPECT_EQ(give(reset.inside, "refused"), -EPIPE);
    EXPECT_EQ(take(peeked.inside, 9), "ECONNRESET");
    EXPECT_EQ(take(reset.inside, 9), "ECONNRESET");
    EXPECT_EQ(take(ended.inside, 9), "");

    ASSERT_EQ(end_socket(enclave_, shut.inside, false), SGX_SUCCESS);
    for (int round = 0; round < 8; round++)
        EXPECT_EQ(give(shut.inside, "refused"), -EPIPE);
}

TEST_F(OcclumProfile, ADescriptorThatIsNoLongerTcpIsLeftAlone) {
    const Connection connection = connect_pair();
    int ends[2];
    ASSERT_EQ(end_socket(enclave_, connection.inside, true), SGX_SUCCESS);
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
    keep(ends[1]);
    dup2(keep(ends[0]), connection.inside);
    real_sends = 0;
    for (int round = 0; round < 8; round++)
        EXPECT_EQ(give(connection.inside, "datagram"), 8);
    EXPECT_EQ(real_sends, 8);
}

TEST_F(OcclumProfile, TheClockInsideFollowsTheAppsAndNeverGoesBack) {
    constexpr uint64_t tolerance = 50'000;
    for (int round = 0; round < 30; round++) {
        const int clock = round % 3 - 1;
        const uint64_t before = nanoseconds(std::max(clock, 0));
        uint64_t inside = 0;
        ASSERT_EQ(read_clock(enclave_, &inside, clock, round % 2 ? 50000 : 1), SGX_SUCCESS);
        EXPECT_GE(inside + tolerance, before);
        EXPECT_LE(inside, nanoseconds(std::max(clock, 0)) + tolerance);
    }
    uint64_t inside = 0;
    EXPECT_EQ(read_clock(enclave_, &inside, CLOCK_BOOTTIME, 3), SGX_SUCCESS);
    EXPECT_EQ(real_clocks, 3);
}

TEST_F(OcclumProfile, ThePoolGivesWayToTheAppWhenItIsFull) {
    int line = -1;
    ASSERT_EQ(use_pool(enclave_, &line), SGX_SUCCESS);
    EXPECT_EQ(line, 0);
    EXPECT_EQ(real_allocations, 2 * (1350 - 1024));
    EXPECT_EQ(real_frees, real_allocations);
}

TEST_F(OcclumProfile, AConfinedEnclaveGetsNeitherPoolNorSockets) {
    const Connection connection = connect_pair();
    const test::Variable confined("NSGX_HOST_MEMORY", "none"), silent("NSGX_LOG", "0");
    long result = 0;
    EXPECT_EQ(send_bytes(test::Enclave(NSGX_ENCLAVE_PROFILE_ENCLAVE), &result, connection.inside, "x", 1),
              SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_EQ(real_allocations, 1);
}
