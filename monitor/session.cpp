// A session hands the monitor channels. Each gets a thread, so that no enclave waits for another.
#include "abi/monitor.h"
#include "monitor/monitor.hpp"
#include "support/error.hpp"
#include "support/socket.hpp"

#include <sys/eventfd.h>
#include <sys/syscall.h>

#include <future>
#include <thread>

namespace nsgx {
namespace {

/// Lives until the session and all its threads have let go of it.
struct SharedClient : Client {
    std::promise<void> released;
    ~SharedClient() { released.set_value(); }
};

/// The socket closes first, since a client can make that slow, and must pay for the thread meanwhile.
struct Channel {
    Channel(const std::shared_ptr<SharedClient> &owner, Descriptor end)
        : client(owner), request(*owner->account, Resource::requests, 0), socket(std::move(end)) {}

    std::shared_ptr<SharedClient> client;
    Charge request;
    Descriptor socket;
};

void accept_channel(Monitor &monitor, const std::shared_ptr<SharedClient> &client, const nsgx_hello &hello,
                    Descriptor end) {
    if (socket_option(end, SO_DOMAIN) != AF_UNIX || socket_option(end, SO_TYPE) != SOCK_SEQPACKET)
        return;
    const auto channel = std::make_shared<Channel>(client, std::move(end));
    try {
        if (hello.protocol != NSGX_MONITOR_PROTOCOL)
            fail(SGX_ERROR_INVALID_VERSION, "libsgx_urts and nsgx-monitor are of different releases");
        channel->request.set(1);
        std::thread([&monitor, channel] {
            serve_channel(monitor, *channel->client, channel->socket);
        }).detach();
    } catch (const std::exception &) {
        send_last_reply(channel->socket, reply_for_exception());
    }
}

} // namespace

void serve_session(Monitor &monitor, const Descriptor &session, std::shared_ptr<Account> account, int stop) {
    auto client = std::make_shared<SharedClient>();
    client->pid = peer_of(session).pid;
    client->account = std::move(account);
    client->gone = Descriptor(eventfd(0, EFD_CLOEXEC));
    // The socket alone would miss a death, since a forked child keeps it open; the pidfd would miss an exec.
    // For an app in another container there is only the socket, which libsgx_urts closes in each child.
    const Descriptor process(client->pid == 0 ? -1
                                              : static_cast<int>(syscall(SYS_pidfd_open, client->pid, 0)));
    if ((client->pid != 0 && !process && monitor.refusal.empty()) || !client->gone)
        fail_errno(SGX_ERROR_UNEXPECTED, "watch the app");

    for (;;) {
        try {
            nsgx_hello hello{};
            std::vector<Descriptor> files;
            if (await_readable({stop, process.get(), session.get()}, -1) != 2 ||
                !receive_message(session, hello, &files))
                break;
            if (files.size() == 1)
                accept_channel(monitor, client, hello, std::move(files.front()));
        } catch (const std::exception &) {
            // The channel, if one came, is closed unanswered. The app's other enclaves live on.
            continue;
        }
    }

    eventfd_write(client->gone.get(), 1);
    const std::future<void> released = client->released.get_future();
    client.reset();
    released.wait_for(std::chrono::seconds(1));
}

} // namespace nsgx
