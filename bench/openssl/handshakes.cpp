// OpenSSL's algorithms, then full handshakes with two kinds of server.
#include "clients.hpp"
#include "compare.hpp"
#include "floors.hpp"
#include "server.h"
#include "server_u.h"
#include "workload.h"
#include "workloads.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <thread>

using bench::require;
using bench::Side;

namespace {

enum class Design {
    threads, ///< one for each client; OpenSSL reads and writes the sockets, by OCALL
    loops    ///< the app does the sockets, and hands over all that has come in one ECALL
};

class Server {
public:
    Server(const Side &side, Design design, unsigned thread_count)
        : listener_(socket(AF_INET, SOCK_STREAM | (design == Design::loops ? SOCK_NONBLOCK : 0), 0)) {
        auto *name = reinterpret_cast<sockaddr *>(&address_);
        socklen_t size = sizeof address_;
        require(bind(listener_, name, size) == 0 && listen(listener_, 128) == 0 &&
                    getsockname(listener_, name, &size) == 0,
                "cannot listen on loopback");
        while (threads_.size() < thread_count)
            threads_.emplace_back(
                [this, side, design] { design == Design::loops ? loop(side) : accept_all(side); });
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

    void loop(const Side &side) {
        std::vector<pollfd> lines = {{listener_, POLLIN, 0}};
        std::vector<server_turn> turns;
        while (!failed_ && poll(lines.data(), lines.size(), -1) > 0 && !(lines[0].revents & POLLHUP)) {
            turns.clear();
            for (size_t index = 1; index < lines.size(); index++)
                if (lines[index].revents)
                    receive(lines[index].fd, turns.emplace_back());
            if (!turns.empty() && !take_turns(side, turns))
                failed_ = true;
            for (const server_turn &turn : turns) {
                const int line = static_cast<int>(turn.connection);
                if (turn.size && write(line, turn.bytes, turn.size) != turn.size)
                    failed_ = true;
                if (turn.is_last && std::erase_if(lines, [&](const pollfd &each) { return each.fd == line; }))
                    close(line);
            }
            if (const int line = lines[0].revents ? accept(listener_, nullptr, nullptr) : -1; line >= 0) {
                prepare_socket(line);
                lines.push_back({line, POLLIN, 0});
            }
        }
    }

    void receive(int line, server_turn &turn) {
        const ssize_t size = read(line, turn.bytes, sizeof turn.bytes);
        if (size <= 0)
            failed_ = true;
        turn.connection = line;
        turn.size = std::max<ssize_t>(size, 0);
    }

    static bool take_turns(const Side &side, std::vector<server_turn> &turns) {
        if (side.is_baseline)
            return server_take_turns(turns.data(), turns.size());
        int done = 0;
        return take_turns_inside(side.enclave, &done, turns.data(), turns.size()) == SGX_SUCCESS && done;
    }

    int listener_;
    sockaddr_in address_ = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    std::atomic<bool> failed_ = false;
    std::vector<std::jthread> threads_;
};

void compare_handshakes(const Clients &clients, const std::vector<Side> &sides, Design design,
                        unsigned at_once, unsigned threads) {
    std::map<std::string, Server> servers;
    for (const Side &side : sides)
        servers.try_emplace(side.name, side, design, threads);
    const unsigned count = std::max<unsigned>(at_once, bench::scaled(2 * at_once + 10));
    const auto counted = [](unsigned number, const std::string &noun) {
        return std::to_string(number) + " " + noun + (number == 1 ? "" : "s");
    };
    bench::compare({.name = counted(at_once, "client") +
                            (design == Design::loops ? ", " + counted(threads, "loop") : ""),
                    .unit = "/s",
                    .amount = static_cast<double>(count),
                    .seconds = 1.5,
                    .most_times = 1.05},
                   sides, [&](const Side &side) {
                       const Server &server = servers.at(side.name);
                       const double seconds = clients.connect(server.port(), at_once, count);
                       require(!server.has_failed(), "the TLS server failed");
                       return seconds;
                   });
}

std::vector<Side> start_servers(const bench::Enclaves &enclaves) {
    for (const Side &side : enclaves.sides())
        require(start_inside(side.enclave), "starting the server");
    return enclaves.sides("native");
}

} // namespace

void bench::run() {
    compare_workloads();

    std::signal(SIGPIPE, SIG_IGN);
    const Clients clients;
    const std::vector<int> cpus = usable_cpus();
    const Enclaves enclaves(workload_enclave);
    const std::vector<Side> sides = start_servers(enclaves);
    server_start();

    heading("TLS handshakes: a thread for each client, and sockets by OCALL");
    for (const unsigned at_once : {1, 10, 50})
        compare_handshakes(clients, sides, Design::threads, at_once, at_once);
    heading("TLS handshakes: event loops in the app, one for each CPU");
    for (const unsigned at_once : {1, 10, 50})
        compare_handshakes(clients, sides, Design::loops, at_once, std::min<unsigned>(at_once, cpus.size()));

    // At each crossing a single loop may have to wait for a CPU that a client holds.
    heading("TLS handshakes: a single event loop");
    compare_handshakes(clients, sides, Design::loops, 10, 1);
    heading("TLS handshakes: the same, with the server kept to one CPU");
    on_one_cpu(cpus.back(), [&] {
        const Enclaves pinned(workload_enclave);
        compare_handshakes(clients, start_servers(pinned), Design::loops, 10, 1);
    });
}
