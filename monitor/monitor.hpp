#pragma once

#include "monitor/attestation.hpp"
#include "monitor/keys.hpp"
#include "support/descriptor.hpp"

#include <sys/types.h>

namespace nsgx {

/// What all of a monitor's clients share.
struct Monitor {
    std::string cell_program;
    std::string state_folder;
    nsgx_level level; ///< of a release enclave in a cell of its own
    Keys keys;
    Attestation &attestation;
};

/// One app.
struct Client {
    pid_t pid = 0;
    Descriptor gone; ///< readable once its session has ended
};

/// Serves an app until it closes the session, execs or dies. Its cells are gone on return, unless they
/// take over a second to end.
void serve_session(Monitor &monitor, const Descriptor &session);

/// Serves the one request of a channel, and then the enclave that it made.
void serve_channel(Monitor &monitor, const Client &client, const Descriptor &channel);

} // namespace nsgx
