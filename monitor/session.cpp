// A session hands the monitor channels. Each gets a thread, so that no enclave waits for another.
#include "abi/monitor.h"
#include "monitor/monitor.hpp"
#include "support/error.hpp"
#include "support/socket.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <future>
#include <memory>
#include <thread>

namespace nsgx {
namespace {

constexpr long max_channels = 4096;

/// Lives until the session and all its threads have let go of it.
struct SharedClient : Client {
    std::promise<void> released;
    ~SharedClient() { released.set_value(); }
};

void refuse(const Descriptor &channel, sgx_status_t status, const std::string &cause) {
    nsgx_monitor_reply reply{};
    reply.status = status;
    cause.copy(reply.text, sizeof reply.text - 1);
    send_message(channel, bytes_of(reply));
}

void accept_channel(Monitor &monitor, const std::shared_ptr<SharedClient> &client, const nsgx_hello &hello,
                    Descriptor end) {
    if (hello.protocol != NSGX_MONITOR_PROTOCOL)
        return refuse(end, SGX_ERROR_INVALID_VERSION,
                      "libsgx_urts and nsgx-monitor are of different releases");
    if (client.use_count() > max_channels)
        return refuse(end, SGX_ERROR_OUT_OF_EPC, format("an app may have at most {} enclaves", max_channels));
    const auto channel = std::make_shared<Descriptor>(std::move(end));
    try {
        std::thread([&monitor, client, channel] { serve_channel(monitor, *client, *channel); }).detach();
    } catch (const std::system_error &error) {
        refuse(*channel, SGX_ERROR_OUT_OF_MEMORY,
               format("the monitor cannot start a thread: {}", error.what()));
    }
}

} // namespace

void serve_session(Monitor &monitor, const Descriptor &session) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(session.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "identify the app");

    // The socket alone would miss a death, since a forked child keeps it open; the pidfd would miss an exec.
    const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, peer.pid, 0)));
    auto client = std::make_shared<SharedClient>();
    client->pid = peer.pid;
    client->gone = Descriptor(eventfd(0, EFD_CLOEXEC));
    if (!process || !client->gone)
        fail_errno(SGX_ERROR_UNEXPECTED, "watch the app");

    while (await_readable({process.get(), session.get()}, -1) == 1) {
        nsgx_hello hello{};
        std::vector<Descriptor> files;
        try {
            if (!receive_message(session, hello, &files))
                break;
            if (files.size() == 1)
                accept_channel(monitor, client, hello, std::move(files.front()));
        } catch (const Error &) {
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
