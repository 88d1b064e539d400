// Accepts apps. Each gets a thread with a descriptor table of its own, which the threads of its requests
// share. So no app can use up another's descriptors, and a file that is slow to close, as one on FUSE can
// be, is never inherited by the process that is to become another app's cell.
#include "monitor/service/service.hpp"

#include "monitor/monitor.hpp"
#include "monitor/service/installation.hpp"
#include "support/error.hpp"
#include "support/socket.hpp"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdio>
#include <future>
#include <map>
#include <thread>

namespace nsgx {
namespace {

using namespace std::chrono_literals;

constexpr sgx_status_t unavailable = SGX_ERROR_SERVICE_UNAVAILABLE;

void say(const std::string &text) {
    std::fprintf(stderr, "nsgx-monitor: %s\n", text.c_str());
}

/// The socket of sd_listen_fds(3), if there is one.
Descriptor socket_from_systemd() {
    const char *process = std::getenv("LISTEN_PID"), *count = std::getenv("LISTEN_FDS");
    if (!process || !count || process != std::to_string(getpid()))
        return {};
    Descriptor passed(3);
    if (std::string_view(count) != "1" || socket_option(passed, SO_DOMAIN) != AF_UNIX ||
        socket_option(passed, SO_TYPE) != SOCK_SEQPACKET || socket_option(passed, SO_ACCEPTCONN) != 1)
        fail(unavailable, "systemd must pass one socket, from ListenSequentialPacket= with Accept=no");
    fcntl(passed.get(), F_SETFD, FD_CLOEXEC);
    fcntl(passed.get(), F_SETFL, O_NONBLOCK);
    return passed;
}

Descriptor watch_stop_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP})
        sigaddset(&signals, number);
    Descriptor stop(signalfd(-1, &signals, SFD_CLOEXEC));
    if (!stop)
        fail_errno(SGX_ERROR_UNEXPECTED, "watch for signals");
    return stop;
}

class Service {
public:
    Service(Monitor &monitor, const Limits &limits, Descriptor listener)
        : monitor_(monitor), limits_(limits), listener_(std::move(listener)) {
        if (!stopping_)
            fail_errno(SGX_ERROR_UNEXPECTED, "make an event");
    }

    void serve_until(const Descriptor &stop) {
        while (await_readable({stop.get(), listener_.get()}, -1) == 1) {
            try {
                std::promise<void> accepted;
                std::future<void> outcome = accepted.get_future();
                std::thread(&Service::serve_next_app, this, std::move(accepted)).detach();
                outcome.get();
            } catch (const std::exception &error) {
                say(format("cannot take an app: {}", error.what()));
                await_readable({stop.get()}, 1000);
            }
        }
    }

    /// Ends every session, and gives their threads a while to reap the cells and tell the apps why.
    void stop() {
        monitor_.is_stopping = true;
        eventfd_write(stopping_.get(), 1);
        const auto deadline = std::chrono::steady_clock::now() + 5s;
        while (has_clients() && std::chrono::steady_clock::now() < deadline)
            std::this_thread::sleep_for(2ms);
    }

private:
    /// The thread that listens must never hold an app's socket: closing it closes whatever descriptors the
    /// app has queued on it, and a lingering TCP socket among them would make it wait.
    void serve_next_app(std::promise<void> accepted) {
        // Closes nothing. Container profiles allow this, and refuse unshare.
        const bool is_apart = syscall(SYS_close_range, ~0U, ~0U, CLOSE_RANGE_UNSHARE) == 0;
        const int number = is_apart ? accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC) : -1;
        if (number < 0 && errno != EAGAIN && errno != ECONNABORTED)
            return accepted.set_exception(
                std::make_exception_ptr(std::system_error(errno, std::generic_category())));
        accepted.set_value();
        if (number < 0)
            return;

        Descriptor session(number);
        try {
            serve_app(session);
        } catch (const std::exception &) {
            send_last_reply(session, reply_for_exception());
        }
        // It closes with the table. The kernel does not linger for a thread that is ending.
        shutdown(session.get(), SHUT_RDWR);
        session.abandon();
    }

    void serve_app(const Descriptor &session) {
        const uid_t user = peer_of(session).uid;
        if (user == geteuid())
            fail(unavailable, "the app runs as the service's own user, {}, who can read the root key", user);
        const std::shared_ptr<Account> account = account_of(user);
        const Charge connection(*account, Resource::connections, 1);

        nsgx_monitor_reply greeting = reply_with(
            SGX_SUCCESS, format("runs as user {}; each user may have {} enclaves, {} threads and {}",
                                geteuid(), limits_.enclaves, limits_.threads, size_in_words(limits_.memory)));
        greeting.level = monitor_.level;
        if (send_without_waiting(session, bytes_of(greeting)))
            serve_session(monitor_, session, account, stopping_.get());
    }

    std::shared_ptr<Account> account_of(uid_t user) {
        const std::lock_guard lock(mutex_);
        forget_idle_users();
        std::shared_ptr<Account> account = accounts_[user].lock();
        if (!account)
            accounts_[user] = account =
                std::make_shared<Account>(limits_, format("under the service, user {}", user));
        return account;
    }

    bool has_clients() {
        const std::lock_guard lock(mutex_);
        forget_idle_users();
        return !accounts_.empty();
    }

    void forget_idle_users() {
        std::erase_if(accounts_, [](const auto &entry) { return entry.second.expired(); });
    }

    Monitor &monitor_;
    const Limits limits_;
    const Descriptor listener_;
    const Descriptor stopping_{eventfd(0, EFD_CLOEXEC)};
    std::mutex mutex_;
    std::map<uid_t, std::weak_ptr<Account>> accounts_;
};

/// Whatever the root of trust keeps open must be in every app's table, so it is opened before the first.
void open_root(Monitor &monitor) {
    say("root of trust: " + monitor.attestation.describe_root());
    if (const std::string &problem = monitor.keys.root_problem(); !problem.empty())
        say("no root key, so sealing is refused: " + problem);
    monitor.attestation.name_key();
}

} // namespace

void run_service(const ServiceOptions &options) {
    umask(022);
    const Installation installation(options);
    // Apps judge the user who listens, so root does that before it steps down. The file outlives the
    // service: apps must fail while it is away, and not take a weaker monitor.
    Descriptor listener = socket_from_systemd();
    const std::string place = listener ? "the socket from systemd" : options.socket;
    if (!listener)
        listener = listen_on(options.socket, SOCK_SEQPACKET);
    installation.step_down();
    prepare_monitor_process();
    const Descriptor stop = watch_stop_signals();

    RootSettings settings = RootSettings::from_environment();
    settings.state_folder = options.state_folder;
    Monitor monitor(NSGX_LEVEL_SERVICE, installation.cell_program(), settings);
    if (chdir("/") != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "leave the working folder");
    open_root(monitor);

    Service service(monitor, options.limits, std::move(listener));
    say(format("listening on {}, as user {}", place, geteuid()));
    service.serve_until(stop);
    service.stop();
    say("stopped");
    // A thread may still be measuring, so nothing may be destroyed. Any cell that is left dies with its
    // lifeline.
    _exit(0);
}

} // namespace nsgx
