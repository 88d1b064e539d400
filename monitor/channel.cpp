// One request from an app.
#include "monitor/hosted_enclave.hpp"
#include "support/error.hpp"
#include "support/socket.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <thread>

namespace nsgx {
namespace {

nsgx_monitor_reply describe(Monitor &monitor) {
    const std::string &problem = monitor.keys.root_problem();
    nsgx_monitor_reply reply = problem.empty() ? reply_with(SGX_SUCCESS, root_key_path(monitor.state_folder))
                                               : reply_with(SGX_ERROR_SERVICE_UNAVAILABLE, problem);
    reply.level = monitor.level;
    return reply;
}

nsgx_monitor_reply serve_quoting(Monitor &monitor, const nsgx_monitor_request &request,
                                 const Descriptor &channel) {
    const nsgx_quote_reply result =
        request.kind == NSGX_MONITOR_QUOTE
            ? monitor.attestation.quote(monitor.keys, monitor.level, request.quote)
            : monitor.attestation.name_key();
    const nsgx_monitor_reply reply = reply_with(SGX_SUCCESS, "");
    send_without_waiting(channel, bytes_of(reply));
    send_without_waiting(channel, bytes_of(result));
    return reply;
}

/// Returns the channel's last reply. Any cell is gone by then.
nsgx_monitor_reply serve_request(Monitor &monitor, const Client &client, const Descriptor &channel) {
    nsgx_monitor_request request{};
    std::vector<Descriptor> files;
    if (await_readable({client.gone.get(), channel.get()}, -1) == 0 ||
        !receive_message(channel, request, &files))
        return reply_with(SGX_ERROR_INVALID_PARAMETER, "no request came");
    if (request.kind == NSGX_MONITOR_DESCRIBE)
        return describe(monitor);
    if (request.kind == NSGX_MONITOR_DESCRIBE_ROOT)
        return reply_with(SGX_SUCCESS, monitor.attestation.describe_root());
    if (request.kind == NSGX_MONITOR_QUOTE || request.kind == NSGX_MONITOR_NAME_QUOTE_KEY)
        return serve_quoting(monitor, request, channel);
    const bool loads = request.kind == NSGX_MONITOR_LOAD_IMAGE || request.kind == NSGX_MONITOR_LOAD_PAGES;
    const bool copies = request.kind == NSGX_MONITOR_CLONE || request.kind == NSGX_MONITOR_PREPARE_CLONE;
    if ((!loads && !copies) || files.size() != (loads ? 1 : 0))
        return reply_with(SGX_ERROR_INVALID_PARAMETER, "the monitor does not know this request");
    if (!monitor.refusal.empty())
        return reply_with(SGX_ERROR_NO_DEVICE, monitor.refusal);

    HostedEnclave enclave(monitor, client, channel);
    if (loads)
        enclave.launch(request, std::move(files.front()));
    else
        enclave.launch_copy(request);
    return reply_with(SGX_ERROR_ENCLAVE_LOST, enclave.serve());
}

} // namespace

bool has_undelivered(const Descriptor &socket) {
    int size = 0;
    return ioctl(socket.get(), SIOCOUTQ, &size) == 0 && size > 0;
}

nsgx_monitor_reply reply_with(sgx_status_t status, const std::string &text) {
    nsgx_monitor_reply reply{};
    reply.status = status;
    text.copy(reply.text, sizeof reply.text - 1);
    return reply;
}

nsgx_monitor_reply reply_for_exception() {
    try {
        throw;
    } catch (const Error &error) {
        return reply_with(error.status(), error.what());
    } catch (const std::bad_alloc &) {
        return reply_with(SGX_ERROR_OUT_OF_MEMORY, "the monitor is out of memory");
    } catch (const std::system_error &error) {
        return reply_with(
            SGX_ERROR_OUT_OF_MEMORY,
            format("the monitor cannot start a thread, for want of memory or processes: {}", error.what()));
    } catch (const std::exception &error) {
        return reply_with(SGX_ERROR_UNEXPECTED, format("the monitor failed: {}", error.what()));
    }
}

void send_last_reply(const Descriptor &socket, const nsgx_monitor_reply &reply) {
    try {
        send_without_waiting(socket, bytes_of(reply));
    } catch (const Error &) {
        // Closing the socket says enough.
        return;
    }
}

void serve_channel(Monitor &monitor, const Client &client, const Descriptor &channel) {
    nsgx_monitor_reply reply{};
    try {
        reply = serve_request(monitor, client, channel);
    } catch (const std::exception &) {
        reply = reply_for_exception();
    }
    // Descriptors that were sent and not yet received count against the sender's limit, which all clients
    // share. So the request stays on its user's account until such a reply is read or thrown away.
    const bool lingers = monitor.is_service() && has_undelivered(channel);
    send_last_reply(channel, reply);
    using namespace std::chrono_literals;
    for (auto pause = 1ms; lingers && has_undelivered(channel) && !monitor.is_stopping;
         pause = std::min(2 * pause, 1000ms))
        std::this_thread::sleep_for(pause);
}

} // namespace nsgx
