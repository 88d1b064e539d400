#pragma once

#include <sys/types.h>

#include <cstdint>

/// TLS clients, in a process of their own, so that they share no lock of OpenSSL's with the native server.
class Clients {
public:
    /// Forks, so it must come before any thread.
    Clients();
    Clients(const Clients &) = delete;
    ~Clients();

    /// Has `at_once` clients make `count` connections in all to that port on loopback. Returns the seconds.
    double connect(uint16_t port, unsigned at_once, unsigned count) const;

private:
    int orders_ = -1;
    pid_t process_ = -1;
};

/// Sends at once, and gives up on a peer that stays silent.
void prepare_socket(int socket);
