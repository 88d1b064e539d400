#include "clients.hpp"

#include "frame.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace {

struct Order {
    unsigned port, at_once, count;
};

/// The server's signature is checked, but not its certificate: more work here would hide the server's.
bool ask_for_square(SSL_CTX *context, uint16_t port, uint64_t number) {
    const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const int line = socket(AF_INET, SOCK_STREAM, 0);
    prepare_socket(line);
    SSL *connection = SSL_new(context);
    uint64_t answer = 0;
    const bool done = connect(line, reinterpret_cast<const sockaddr *>(&address), sizeof address) == 0 &&
                      connection && SSL_set_fd(connection, line) && SSL_connect(connection) == 1 &&
                      SSL_write(connection, &number, sizeof number) == sizeof number &&
                      SSL_read(connection, &answer, sizeof answer) == sizeof answer;
    SSL_free(connection);
    close(line);
    return done && answer == number * number;
}

/// Returns the seconds, or 0 if a connection failed.
double carry_out(SSL_CTX *context, const Order &order) {
    std::atomic<unsigned> started = 0;
    std::atomic<bool> failed = false;
    const double seconds = bench::seconds_of([&] {
        std::vector<std::jthread> clients(order.at_once);
        for (std::jthread &client : clients)
            client = std::jthread([&] {
                for (unsigned number; !failed && (number = ++started) <= order.count;)
                    if (!ask_for_square(context, order.port, number + 1))
                        failed = true;
            });
    });
    return failed ? 0 : seconds;
}

[[noreturn]] void take_orders(int orders) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set1_groups_list(context, "X25519");
    SSL_CTX_set_read_ahead(context, 1);
    for (Order order{}; read(orders, &order, sizeof order) == sizeof order;) {
        const double seconds = carry_out(context, order);
        send(orders, &seconds, sizeof seconds, 0);
    }
    _exit(0);
}

} // namespace

void prepare_socket(int socket) {
    const int yes = 1;
    const timeval patience = {30, 0};
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

Clients::Clients() {
    int ends[2];
    bench::require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0,
                   "cannot make a socket pair");
    process_ = fork();
    bench::require(process_ >= 0, "cannot fork");
    close(ends[process_ == 0]);
    if (process_ == 0)
        take_orders(ends[0]);
    orders_ = ends[1];
}

Clients::~Clients() {
    shutdown(orders_, SHUT_RDWR);
    close(orders_);
    waitpid(process_, nullptr, 0);
}

double Clients::connect(uint16_t port, unsigned at_once, unsigned count) const {
    const Order order = {port, at_once, count};
    double seconds = 0;
    bench::require(write(orders_, &order, sizeof order) == sizeof order &&
                       read(orders_, &seconds, sizeof seconds) == sizeof seconds && seconds > 0,
                   "a TLS client failed");
    return seconds;
}
