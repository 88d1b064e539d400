#include "urts/monitor_client.hpp"

#include "support/error.hpp"
#include "support/socket.hpp"
#include "urts/keeper.hpp"
#include "urts/log.hpp"
#include "urts/process_hooks.hpp"
#include "urts/service_client.hpp"
#include "urts/settings.hpp"

#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <mutex>
#include <optional>

namespace nsgx {
namespace {

using Limits = std::array<rlim_t, 3>;

/// Those that a monitor inherits and hands down to its cells. It lifts the others itself.
Limits inherited_limits() {
    const auto soft = [](auto resource) {
        rlimit limit{};
        getrlimit(resource, &limit);
        return limit.rlim_cur;
    };
    return {soft(RLIMIT_AS), soft(RLIMIT_DATA), soft(RLIMIT_NPROC)};
}

} // namespace

class MonitorSession {
public:
    /// `service` is a socket's name, or empty to start a monitor.
    MonitorSession(std::string service, std::vector<std::string> environment)
        : service_(std::move(service)), environment_(std::move(environment)) {
        if (!service_.empty()) {
            std::tie(socket_, greeting_) = connect_to_service(service_);
            return;
        }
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

    /// A monitor reads its settings once, and keeps the user and the limits that it started with.
    bool suits(const std::string &service, const std::vector<std::string> &environment) const {
        return service == service_ && environment == environment_ && user_ == geteuid() &&
               (!service.empty() || limits_ == inherited_limits()) && await_readable({socket_.get()}, 0) < 0;
    }

    const std::string &service() const { return service_; }
    const std::string &greeting() const { return greeting_; }

    bool offer(const Descriptor &channel) const {
        return send_message(socket_, bytes_of(nsgx_hello{NSGX_MONITOR_PROTOCOL}), {channel.get()});
    }

    /// In a forked child, which cannot wait for its parent's keeper and so does not.
    void disown() {
        socket_.reset();
        keeper_.reset();
    }

private:
    std::string service_;
    std::string greeting_;
    std::vector<std::string> environment_;
    pid_t owner_ = getpid();
    uid_t user_ = geteuid();
    Limits limits_ = inherited_limits();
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
        on_fork([] { current().lock.lock(); }, [] { current().lock.unlock(); },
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

MonitorChannel::MonitorChannel(const nsgx_monitor_request &request, const std::vector<int> &files)
    : awaits_level_(request.kind == NSGX_MONITOR_LOAD_IMAGE || request.kind == NSGX_MONITOR_LOAD_PAGES),
      is_release_image_(request.kind == NSGX_MONITOR_LOAD_IMAGE && !(request.flags & NSGX_PLAN_DEBUG)) {
    std::string service = chosen_service();
    auto [ours, theirs] = socket_pair();
    socket_ = std::move(ours);
    send_message(socket_, bytes_of(request), files);

    std::vector<std::string> environment = monitor_environment();
    const std::lock_guard held(current().lock);
    session_ = current().session;
    if (!session_ || !session_->suits(service, environment) || !session_->offer(theirs)) {
        session_ = current().session =
            std::make_shared<MonitorSession>(std::move(service), std::move(environment));
        session_->offer(theirs);
    }
}

MonitorChannel::MonitorChannel(const nsgx_monitor_request &request, const MonitorChannel &other)
    : session_(other.session_) {
    auto [ours, theirs] = socket_pair();
    socket_ = std::move(ours);
    send_message(socket_, bytes_of(request));
    session_->offer(theirs);
}

nsgx_monitor_reply MonitorChannel::receive(std::vector<Descriptor> *files) {
    nsgx_monitor_reply reply{};
    if (!receive_message(socket_, reply, files)) {
        reply.status = SGX_ERROR_ENCLAVE_LOST;
        std::strcpy(reply.text, session_->service().empty()
                                    ? "the monitor has ended; `nsgx info` tests whether it can start"
                                    : "the service has ended; `nsgx info` tests whether it is back");
    }
    reply.text[sizeof reply.text - 1] = '\0';
    return reply;
}

nsgx_monitor_reply MonitorChannel::expect(std::vector<Descriptor> *files) {
    const nsgx_monitor_reply reply = receive(files);
    if (reply.status != SGX_SUCCESS)
        throw Error(static_cast<sgx_status_t>(reply.status), reply.text);
    if (std::exchange(awaits_level_, false)) {
        const auto level = static_cast<nsgx_level>(reply.level);
        const char *cause =
            is_release_image_
                ? "its XFRM lacks this processor's AVX state, or its layout leaves no room for the cell"
                : "it is a debug enclave, or its loader gave it no AVX state or left no room for the cell";
        require_level(level, cause);
        if (level < NSGX_LEVEL_SERVICE && is_release_image_ && !session_->service().empty())
            log(Audience::everyone,
                format("the service gives this enclave only level `{}`: {}", nsgx_level_name(level), cause));
    }
    return reply;
}

std::string MonitorChannel::describe_monitor() const {
    if (session_->service().empty())
        return find_sdk_program("nsgx-monitor") + ", started on demand";
    return format("the service at {}, which {}", session_->service(), session_->greeting());
}

bool MonitorChannel::follow_with(const nsgx_monitor_request &request) {
    nsgx_monitor_reply reply{};
    return send_message(socket_, bytes_of(request)) &&
           TEMP_FAILURE_RETRY(recv(socket_.get(), &reply, sizeof reply, MSG_PEEK)) == sizeof reply &&
           reply.status == SGX_SUCCESS;
}

void MonitorChannel::hang_up() {
    shutdown(socket_.get(), SHUT_WR);
}

void MonitorChannel::disown() {
    socket_.reset();
    session_->disown();
}

} // namespace nsgx
