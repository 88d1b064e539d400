// One thread and no blocking socket, so a slow client costs a descriptor and delays nobody.
#include "aesm-shim/server/connections.hpp"

#include "aesm-shim/server/calls.hpp"
#include "support/error.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

namespace nsgx {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t length_size = sizeof(uint32_t);
constexpr uint32_t request_size_limit = 64 << 10;
constexpr rlim_t connection_limit = 512;

class Connection {
public:
    Connection(Descriptor socket, Clock::time_point deadline)
        : socket_(std::move(socket)), deadline_(deadline) {}

    pollfd awaits() const { return {socket_.get(), short(answering_ ? POLLOUT : POLLIN), 0}; }
    Clock::time_point deadline() const { return deadline_; }

    /// Does what can be done without waiting. Returns whether there is more to do.
    bool advance() {
        for (;;) {
            char *next = buffer_.data() + done_;
            const size_t left = buffer_.size() - done_;
            const ssize_t count = answering_ ? send(socket_.get(), next, left, MSG_NOSIGNAL)
                                             : recv(socket_.get(), next, left, 0);
            if (count <= 0)
                return count < 0 && (errno == EAGAIN || errno == EINTR);
            done_ += count;
            if (done_ == buffer_.size() && (answering_ || !take_input()))
                return false;
        }
    }

private:
    /// The buffer is full: with the length, or with the whole request.
    bool take_input() {
        uint32_t length = 0;
        std::memcpy(&length, buffer_.data(), length_size);
        if (length > request_size_limit)
            return false;
        if (buffer_.size() < length_size + length) {
            buffer_.resize(length_size + length);
            return true;
        }
        const std::string answer = answer_aesm_request(std::string_view(buffer_).substr(length_size));
        length = answer.size();
        buffer_ = std::string(reinterpret_cast<const char *>(&length), length_size) + answer;
        done_ = 0;
        answering_ = true;
        return true;
    }

    Descriptor socket_;
    Clock::time_point deadline_;
    std::string buffer_ = std::string(length_size, '\0');
    size_t done_ = 0;
    bool answering_ = false;
};

/// Half of the descriptors stay free for reaching the monitor.
size_t most_connections() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return std::min(connection_limit, limit.rlim_cur / 2);
}

int milliseconds_until(Clock::time_point deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return std::max(0, int(left.count()));
}

} // namespace

void serve_clients(const std::list<Listener> &listeners, const Descriptor &stop,
                   std::chrono::milliseconds patience) {
    const size_t capacity = most_connections();
    std::list<Connection> connections; // oldest first
    for (;;) {
        std::vector<pollfd> events;
        for (const Connection &connection : connections)
            events.push_back(connection.awaits());
        for (const Listener &listener : listeners)
            events.push_back({listener.get(), POLLIN, 0});
        events.push_back({stop.get(), POLLIN, 0});
        const int timeout = connections.empty() ? -1 : milliseconds_until(connections.front().deadline());
        if (poll(events.data(), events.size(), timeout) < 0 && errno != EINTR)
            fail_errno(SGX_ERROR_UNEXPECTED, "wait for clients");
        if (events.back().revents != 0)
            return;

        auto event = events.begin();
        const Clock::time_point now = Clock::now();
        for (auto connection = connections.begin(); connection != connections.end(); ++event) {
            const bool open = (event->revents == 0 || connection->advance()) && now < connection->deadline();
            connection = open ? std::next(connection) : connections.erase(connection);
        }
        for (const Listener &listener : listeners) {
            if ((event++)->revents == 0)
                continue;
            Descriptor client(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
            if (client)
                connections.emplace_back(std::move(client), Clock::now() + patience);
            // Honest clients are quick, so the oldest is the one to lose.
            if (connections.size() > capacity)
                connections.pop_front();
        }
    }
}

} // namespace nsgx
