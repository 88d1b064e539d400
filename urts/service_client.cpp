#include "urts/service_client.hpp"

#include "abi/monitor.h"
#include "support/error.hpp"
#include "support/socket.hpp"

#include <sys/socket.h>

#include <charconv>
#include <cstring>
#include <system_error>

namespace nsgx {
namespace {

constexpr sgx_status_t unavailable = SGX_ERROR_SERVICE_UNAVAILABLE;
constexpr int patience_seconds = 30;

/// A set-user-ID app's caller must not choose its monitor.
std::string variable(const char *name) {
    const char *value = secure_getenv(name);
    return value ? value : "";
}

/// Either folder tells that a service is meant to be there, even before it has made its socket. A pod has
/// only the first, and only the second outlasts a reboot.
bool service_is_installed() {
    const auto may_exist = [](const char *folder) {
        return access(folder, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
    };
    return may_exist(NSGX_SERVICE_FOLDER) || may_exist(NSGX_SERVICE_STATE_FOLDER);
}

/// Whoever listens gets the enclave and answers for it, and anyone could listen at a path in /tmp.
void check_listener(const Descriptor &session, const std::string &name) {
    uid_t trusted = 0;
    if (const std::string text = variable("NSGX_MONITOR_USER"); !text.empty()) {
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), trusted);
        if (error != std::errc() || *end != '\0')
            fail(SGX_ERROR_NO_DEVICE, "NSGX_MONITOR_USER is '{}', but must be a user's number", text);
    }
    const uid_t listener = peer_of(session).uid;
    if (listener != 0 && listener != trusted)
        fail(unavailable,
             "user {} listens at {}, not root; if that is the service's user, set NSGX_MONITOR_USER={}",
             listener, name, listener);
}

} // namespace

std::string chosen_service() {
    // The service answers only for enclaves that it runs itself.
    if (const std::string mode = variable("NSGX_MODE"); !mode.empty() && mode != "isolated") {
        require_level(NSGX_LEVEL_NONE, "NSGX_MODE is " + mode);
        return {};
    }
    const std::string chosen = variable("NSGX_MONITOR");
    if (chosen == "on-demand" || (chosen.empty() && !service_is_installed())) {
        require_level(NSGX_LEVEL_PROCESS, chosen.empty() ? "there is no service at " NSGX_SERVICE_SOCKET
                                                         : "NSGX_MONITOR is on-demand");
        return {};
    }
    require_level(NSGX_LEVEL_SERVICE, "the service gives no more");
    return chosen.empty() ? NSGX_SERVICE_SOCKET : chosen;
}

std::pair<Descriptor, std::string> connect_to_service(const std::string &name) {
    Descriptor session(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    const timeval patience{patience_seconds, 0};
    if (!session || setsockopt(session.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "make a socket");
    if (!connect_to(session, name))
        fail(unavailable,
             "cannot reach the monitor service at {}: {}. NSGX_MONITOR=on-demand does without it, at a "
             "weaker level and with other keys",
             name, std::generic_category().message(errno));
    check_listener(session, name);

    nsgx_monitor_reply greeting{};
    if (await_readable({session.get()}, 1000 * patience_seconds) < 0)
        fail(unavailable, "the monitor service at {} has not answered in {} seconds", name, patience_seconds);
    if (!receive_message(session, greeting))
        fail(unavailable, "the monitor service at {} hung up; see its log", name);
    std::string text(greeting.text, strnlen(greeting.text, sizeof greeting.text));
    if (greeting.status != SGX_SUCCESS)
        throw Error(static_cast<sgx_status_t>(greeting.status), text);
    return {std::move(session), std::move(text)};
}

void require_level(nsgx_level level, const std::string &cause) {
    // It can only refuse, so a privileged program heeds it too.
    const char *setting = getenv("NSGX_REQUIRE");
    const std::string required = setting ? setting : "";
    if (required.empty())
        return;
    for (const nsgx_level known : {NSGX_LEVEL_NONE, NSGX_LEVEL_PROCESS, NSGX_LEVEL_SERVICE}) {
        if (required != nsgx_level_name(known))
            continue;
        if (level < known)
            fail(SGX_ERROR_NO_DEVICE, "NSGX_REQUIRE is {}, but the level would be `{}`: {}", required,
                 nsgx_level_name(level), cause);
        return;
    }
    fail(SGX_ERROR_NO_DEVICE, "NSGX_REQUIRE is '{}', but must be none, process or service", required);
}

} // namespace nsgx
