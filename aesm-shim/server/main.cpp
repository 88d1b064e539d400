// nsgx-aesm: answers programs that speak to Intel's AESM daemon themselves.
#include "aesm-shim/server/connections.hpp"
#include "support/error.hpp"

#include <getopt.h>
#include <nsgx_quote.h>
#include <sys/signalfd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <optional>
#include <vector>

namespace nsgx {
namespace {

constexpr const char *usage = R"(Usage: nsgx-aesm [--socket PATH]... [--timeout SECONDS]

Serves quotes over the AESM protocol, in the foreground, to the enclaves of the monitor service
if there is one, else to those of the user who runs it.

  --socket PATH      Listen here; @NAME is an abstract socket. By default it listens on
                     /var/run/aesmd/aesm.socket, if it may, and on @sgx_aesm_socket_base.
  --timeout SECONDS  Drop a client that takes longer than this (default: 15).
  --help, --version

example: nsgx-aesm --socket /run/aesmd/aesm.socket
)";

struct Options {
    std::vector<std::string> sockets;
    std::chrono::seconds patience{15};
};

std::chrono::seconds parse_seconds(std::string_view text) {
    uint16_t seconds = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
    if (error != std::errc() || end != text.end() || seconds == 0)
        fail(SGX_ERROR_INVALID_PARAMETER, "--timeout must be from 1 to 65535 seconds, not \"{}\"", text);
    return std::chrono::seconds(seconds);
}

/// Nothing if it has printed help or the version.
std::optional<Options> parse_options(int count, char **arguments) {
    static constexpr std::array<option, 5> known{{{"socket", required_argument, nullptr, 's'},
                                                  {"timeout", required_argument, nullptr, 't'},
                                                  {"help", no_argument, nullptr, 'h'},
                                                  {"version", no_argument, nullptr, 'v'}}};
    Options options;
    for (int letter = 0; (letter = getopt_long(count, arguments, "h", known.data(), nullptr)) != -1;) {
        if (letter == 's') {
            options.sockets.emplace_back(optarg);
        } else if (letter == 't') {
            options.patience = parse_seconds(optarg);
        } else if (letter == 'h' || letter == 'v') {
            std::fputs(letter == 'h' ? usage : "nsgx-aesm " NSGX_VERSION "\n", stdout);
            return std::nullopt;
        } else {
            fail(SGX_ERROR_INVALID_PARAMETER, "see --help");
        }
    }
    if (optind < count)
        fail(SGX_ERROR_INVALID_PARAMETER, "unexpected argument \"{}\" (see --help)", arguments[optind]);
    return options;
}

Descriptor watch_stop_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP})
        sigaddset(&signals, number);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    signal(SIGPIPE, SIG_IGN);
    Descriptor stop(signalfd(-1, &signals, SFD_CLOEXEC));
    if (!stop)
        fail_errno(SGX_ERROR_UNEXPECTED, "watch for signals");
    return stop;
}

std::list<Listener> open_listeners(const std::vector<std::string> &sockets) {
    std::list<Listener> listeners;
    for (const std::string &name : sockets)
        listeners.emplace_back(name);
    if (!sockets.empty())
        return listeners;
    listeners.emplace_back("@sgx_aesm_socket_base");
    try {
        listeners.emplace_back("/var/run/aesmd/aesm.socket");
    } catch (const Error &error) {
        std::fprintf(stderr, "nsgx-aesm: %s. Only clients that try the abstract socket will find it.\n",
                     error.what());
    }
    return listeners;
}

void run(const Options &options) {
    const Descriptor stop = watch_stop_signals();
    const std::list<Listener> listeners = open_listeners(options.sockets);
    // A broken set-up shows now, and the first client does not wait for the monitor to start.
    sgx_target_info_t target;
    std::array<uint8_t, NSGX_QUOTE_KEY_HASH_SIZE> key_hash{};
    if (nsgx_get_quote_target(&target, key_hash.data()) != SGX_SUCCESS)
        fail(SGX_ERROR_SERVICE_UNAVAILABLE, "the monitor cannot quote");
    for (const Listener &listener : listeners)
        std::printf("nsgx-aesm: listening on %s\n", listener.name().c_str());
    std::fflush(stdout);
    serve_clients(listeners, stop, options.patience);
}

} // namespace
} // namespace nsgx

int main(int count, char **arguments) {
    try {
        if (const auto options = nsgx::parse_options(count, arguments))
            nsgx::run(*options);
        return 0;
    } catch (const nsgx::Error &error) {
        std::fprintf(stderr, "nsgx-aesm: %s\n", error.what());
        return error.status() == SGX_ERROR_INVALID_PARAMETER ? 2 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "nsgx-aesm: %s\n", error.what());
        return 1;
    }
}
