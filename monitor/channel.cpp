// One request from an app, and the life of the enclave that it may make.
#include "monitor/cell_process.hpp"
#include "monitor/monitor.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/socket.hpp"
#include "support/text.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <future>

namespace nsgx {
namespace {

nsgx_monitor_reply reply_with(sgx_status_t status, const std::string &text) {
    nsgx_monitor_reply reply{};
    reply.status = status;
    text.copy(reply.text, sizeof reply.text - 1);
    return reply;
}

nsgx_cell_reply run_leaf(Keys &keys, const Identity &caller, const nsgx_cell_request &request) {
    nsgx_cell_reply reply;
    std::memset(&reply, 0, sizeof reply);
    try {
        if (request.kind == NSGX_CELL_EREPORT)
            reply.report = keys.ereport(caller, request.report.target, request.report.data);
        else
            std::ranges::copy(keys.egetkey(caller, request.key), reply.key);
    } catch (const LeafRefusal &refusal) {
        reply.status = refusal.status;
        // What a release enclave asked for is none of the app's business.
        if (caller.debug_launch || refusal.status == NSGX_LEAF_NO_ROOT_KEY)
            std::string_view(refusal.what()).copy(reply.text, sizeof reply.text - 1);
    }
    return reply;
}

/// The process's real, effective, saved and file-system users, in the kernel's words.
std::string users_of(pid_t pid) {
    try {
        const Bytes status = read_file(format("/proc/{}/status", pid), 1 << 20);
        const std::string_view text = as_text(status);
        const size_t start = std::min(text.find("\nUid:"), text.size());
        return std::string(text.substr(start, text.find('\n', start + 1) - start));
    } catch (const Error &) {
        return {};
    }
}

class HostedEnclave {
public:
    HostedEnclave(Monitor &monitor, const Client &client, const Descriptor &channel)
        : monitor_(monitor), client_(client), channel_(channel) {}

    void launch(const nsgx_monitor_request &request, const Descriptor &file) {
        const Blueprint blueprint(request, file);
        // Measuring and starting the cell take about as long as each other. Nobody can enter the cell before
        // the app has the buffer, which it gets only if EINIT succeeds.
        std::future<Identity> measured = std::async([&] { return blueprint.initialise(monitor_.level); });
        CellFiles files(blueprint);
        std::vector<int> for_app = {files.for_cell[NSGX_FILE_BUFFER].get(),
                                    files.for_cell[NSGX_FILE_WINDOW].get()};
        if (blueprint.plan().flags & NSGX_PLAN_SHARED) {
            app_users_ = users_of(client_.pid);
            for_app.clear();
            for (const Descriptor &cell_file : files.for_cell)
                for_app.push_back(cell_file.get());
        } else {
            process_.emplace(monitor_.cell_program, files);
        }
        identity_ = measured.get();

        socket_ = std::move(files.socket);
        lifeline_ = std::move(files.lifeline);
        // A cell that does not read its replies must not hold this thread.
        fcntl(socket_.get(), F_SETFL, O_NONBLOCK);

        nsgx_monitor_reply reply = reply_with(SGX_SUCCESS, "");
        reply.level = identity_.level;
        reply.target = identity_.target_info();
        send_message(channel_, bytes_of(reply), for_app);
    }

    /// Returns why the enclave ended.
    std::string serve() {
        // A cell in the app's memory would keep a user that the app has given up. No event tells of that.
        const int user_check_ms = process_ ? -1 : 1000;
        for (;;) {
            const int ready =
                await_readable({client_.gone.get(), channel_.get(), socket_.get()}, user_check_ms);
            if (!process_ && users_of(client_.pid) != app_users_)
                return "the app changed its user, which ends an enclave in shared mode";
            if (ready == 0 || ready == 1)
                return "the enclave was destroyed";
            if (ready == 2 && !serve_cell_request())
                return "the enclave's process " + (process_ ? process_->end() : "ended");
        }
    }

private:
    bool serve_cell_request() {
        nsgx_cell_request request{};
        if (!receive_message(socket_, request))
            return false;
        switch (request.kind) {
        case NSGX_CELL_STARTED:
            return !std::exchange(started_, true) &&
                   send_message(channel_, bytes_of(reply_with(SGX_SUCCESS, "")));
        case NSGX_CELL_FAILED:
            errno = static_cast<int>(request.error);
            fail_errno(
                SGX_ERROR_NO_DEVICE,
                format("start the enclave's process, as it cannot {}",
                       std::string_view(request.action, strnlen(request.action, sizeof request.action))));
        case NSGX_CELL_EREPORT:
        case NSGX_CELL_EGETKEY:
            return send_message(socket_, bytes_of(run_leaf(monitor_.keys, identity_, request)));
        default:
            return false;
        }
    }

    Monitor &monitor_;
    const Client &client_;
    const Descriptor &channel_;
    Identity identity_;
    Descriptor socket_;
    Descriptor lifeline_;
    std::optional<CellProcess> process_; ///< none in shared mode
    std::string app_users_;
    bool started_ = false;
};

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
    send_message(channel, bytes_of(reply));
    send_message(channel, bytes_of(result));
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
    if ((request.kind != NSGX_MONITOR_LOAD_IMAGE && request.kind != NSGX_MONITOR_LOAD_PAGES) ||
        files.size() != 1)
        return reply_with(SGX_ERROR_INVALID_PARAMETER, "the monitor does not know this request");

    HostedEnclave enclave(monitor, client, channel);
    enclave.launch(request, files.front());
    files.clear();
    return reply_with(SGX_ERROR_ENCLAVE_LOST, enclave.serve());
}

} // namespace

void serve_channel(Monitor &monitor, const Client &client, const Descriptor &channel) {
    nsgx_monitor_reply reply{};
    try {
        reply = serve_request(monitor, client, channel);
    } catch (const Error &error) {
        reply = reply_with(error.status(), error.what());
    } catch (const std::bad_alloc &) {
        reply = reply_with(SGX_ERROR_OUT_OF_MEMORY, "the monitor is out of memory");
    }
    try {
        send_message(channel, bytes_of(reply));
    } catch (const Error &) {
        // Closing the channel says enough.
        return;
    }
}

} // namespace nsgx
