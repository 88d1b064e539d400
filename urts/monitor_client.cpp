#include "urts/monitor_client.hpp"

#include "support/error.hpp"
#include "support/socket.hpp"
#include "urts/keeper.hpp"
#include "urts/settings.hpp"

#include <pthread.h>
#include <sys/socket.h>

#include <cstring>
#include <mutex>
#include <optional>

namespace nsgx {

class MonitorSession {
public:
    explicit MonitorSession(std::vector<std::string> environment) : environment_(std::move(environment)) {
        auto [ours, theirs] = socket_pair();
        static_assert(NSGX_SESSION_FD == 3, "the keeper numbers descriptors from 3");
        keeper_.emplace(std::vector<std::string>{find_sdk_program("nsgx-monitor"), "--on-demand"},
                        environment_, std::vector{theirs.get()});
        socket_ = std::move(ours);
    }
    MonitorSession(const MonitorSession &) = delete;

    ~MonitorSession() {
        // Closing would not do while a forked child holds a copy.
        if (socket_ && owner_ == getpid())
            shutdown(socket_.get(), SHUT_RDWR);
    }

    /// A monitor reads its settings once, and keeps the user that started it.
    bool suits(const std::vector<std::string> &environment) const {
        return environment == environment_ && user_ == geteuid() && await_readable({socket_.get()}, 0) < 0;
    }

    bool offer(const Descriptor &channel) const {
        return send_message(socket_, bytes_of(nsgx_hello{NSGX_MONITOR_PROTOCOL}), {channel.get()});
    }

    /// In a forked child, which cannot wait for its parent's keeper and so does not.
    void disown() {
        socket_.reset();
        keeper_.reset();
    }

private:
    std::vector<std::string> environment_;
    pid_t owner_ = getpid();
    uid_t user_ = geteuid();
    std::optional<Keeper> keeper_;
    Descriptor socket_;
};

namespace {

/// The monitor outlives its enclaves, so that the next creation need not start one. Never destroyed, since
/// the app's own destructors may still create enclaves.
struct Current {
    std::mutex lock;
    std::shared_ptr<MonitorSession> session;
};

Current &current() {
    static Current *const instance = [] {
        pthread_atfork([] { current().lock.lock(); }, [] { current().lock.unlock(); },
                       [] {
                           if (current().session)
                               std::exchange(current().session, nullptr)->disown();
                           current().lock.unlock();
                       });
        return new Current;
    }();
    return *instance;
}

/// Where nobody reaps orphans, as in many containers, the keeper would otherwise stay as a zombie.
__attribute__((destructor)) void end_idle_session() {
    const std::unique_lock held(current().lock, std::try_to_lock);
    if (held)
        current().session.reset();
}

} // namespace

MonitorChannel::MonitorChannel(const nsgx_monitor_request &request, const std::vector<int> &files) {
    auto [ours, theirs] = socket_pair();
    socket_ = std::move(ours);
    send_message(socket_, bytes_of(request), files);

    std::vector<std::string> environment = monitor_environment();
    const std::lock_guard held(current().lock);
    session_ = current().session;
    if (!session_ || !session_->suits(environment) || !session_->offer(theirs)) {
        session_ = current().session = std::make_shared<MonitorSession>(std::move(environment));
        session_->offer(theirs);
    }
}

nsgx_monitor_reply MonitorChannel::receive(std::vector<Descriptor> *files) {
    nsgx_monitor_reply reply{};
    if (!receive_message(socket_, reply, files)) {
        reply.status = SGX_ERROR_ENCLAVE_LOST;
        std::strcpy(reply.text, "the monitor has ended; `nsgx info` tests whether it can start");
    }
    reply.text[sizeof reply.text - 1] = '\0';
    return reply;
}

nsgx_monitor_reply MonitorChannel::expect(std::vector<Descriptor> *files) {
    const nsgx_monitor_reply reply = receive(files);
    if (reply.status != SGX_SUCCESS)
        throw Error(static_cast<sgx_status_t>(reply.status), reply.text);
    return reply;
}

void MonitorChannel::hang_up() {
    shutdown(socket_.get(), SHUT_WR);
}

void MonitorChannel::disown() {
    socket_.reset();
    session_->disown();
}

} // namespace nsgx
