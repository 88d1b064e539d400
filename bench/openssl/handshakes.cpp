// OpenSSL's algorithms, then full handshakes with a server that has a thread for each client.
#include "clients.hpp"
#include "compare.hpp"
#include "server.h"
#include "server_u.h"
#include "workload.h"
#include "workloads.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <thread>

using bench::require;
using bench::Side;

namespace {

class Server {
public:
    Server(const Side &side, unsigned thread_count)
        : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        auto *name = reinterpret_cast<sockaddr *>(&address_);
        socklen_t size = sizeof address_;
        require(bind(listener_, name, size) == 0 && listen(listener_, 128) == 0 &&
                    getsockname(listener_, name, &size) == 0,
                "cannot listen on loopback");
        while (threads_.size() < thread_count)
            threads_.emplace_back([this, side] { accept_all(side); });
    }

    ~Server() {
        shutdown(listener_, SHUT_RDWR);
        threads_.clear();
        close(listener_);
    }

    uint16_t port() const { return ntohs(address_.sin_port); }
    bool has_failed() const { return failed_; }

private:
    void accept_all(const Side &side) {
        for (int line; (line = accept(listener_, nullptr, nullptr)) >= 0; close(line)) {
            prepare_socket(line);
            int done = 0;
            if (side.is_baseline)
                done = server_serve(line);
            else if (serve_inside(side.enclave, &done, line) != SGX_SUCCESS)
                done = 0;
            if (!done)
                failed_ = true;
        }
    }

    int listener_;
    sockaddr_in address_ = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    std::atomic<bool> failed_ = false;
    std::vector<std::jthread> threads_;
};

void compare_handshakes(const Clients &clients, const std::vector<Side> &sides, unsigned at_once) {
    std::map<std::string, Server> servers;
    for (const Side &side : sides)
        servers.try_emplace(side.name, side, at_once);
    const unsigned count = std::max<unsigned>(at_once, bench::scaled(2 * at_once + 10));
    bench::compare({.name = std::to_string(at_once) + (at_once == 1 ? " client" : " clients"),
                    .unit = "/s",
                    .amount = static_cast<double>(count),
                    .seconds = 2,
                    .most_times = 1.05},
                   sides, [&](const Side &side) {
                       const Server &server = servers.at(side.name);
                       const double seconds = clients.connect(server.port(), at_once, count);
                       require(!server.has_failed(), "the TLS server failed");
                       return seconds;
                   });
}

} // namespace

void bench::run() {
    compare_workloads();

    std::signal(SIGPIPE, SIG_IGN);
    const Clients clients;
    const Enclaves enclaves(workload_enclave);
    server_start();
    for (const Side &side : enclaves.sides())
        require(start_inside(side.enclave), "starting the server");
    heading("TLS 1.3 handshakes, with the clients on the same CPUs");
    for (const unsigned at_once : {1, 10, 50})
        compare_handshakes(clients, enclaves.sides("native"), at_once);
}
