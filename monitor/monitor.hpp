#pragma once

#include "monitor/account.hpp"
#include "monitor/attestation.hpp"
#include "monitor/cloning/snapshots.hpp"
#include "monitor/keys.hpp"
#include "monitor/regions/peer_regions.hpp"
#include "support/descriptor.hpp"

#include <sys/types.h>

#include <atomic>

namespace nsgx {

/// What all of a monitor's clients share.
struct Monitor {
    Monitor(nsgx_level best_level, std::string cell, const RootSettings &settings);

    bool is_service() const { return level == NSGX_LEVEL_SERVICE; }

    const nsgx_level level; ///< of a release enclave in a cell of its own
    const std::string cell_program;
    const std::string state_folder;
    Attestation attestation;
    Keys keys;
    std::string refusal; ///< if not empty, why it creates no enclave
    std::atomic<bool> is_stopping = false;
};

/// One app.
struct Client {
    pid_t pid = 0; ///< 0 if the monitor's PID namespace does not hold it
    std::shared_ptr<Account> account;
    Descriptor gone; ///< readable once its session has ended
    mutable Originals originals;
    mutable RegionOffers region_offers;
};

/// Hides this process's memory, blocks its signals and raises its limits. Call it before any thread starts.
void prepare_monitor_process();

/// Serves an app until it closes the session, execs or dies, or until `stop`, unless -1, is readable. Its
/// cells are gone on return, unless they take over a second to end.
void serve_session(Monitor &monitor, const Descriptor &session, std::shared_ptr<Account> account,
                   int stop = -1);

/// Serves the one request of a channel, and then the enclave that it made.
void serve_channel(Monitor &monitor, const Client &client, const Descriptor &channel);

nsgx_monitor_reply reply_with(sgx_status_t status, const std::string &text);

/// For a catch block: the reply that says what was caught.
nsgx_monitor_reply reply_for_exception();

/// Whether the peer has yet to read something that was sent.
bool has_undelivered(const Descriptor &socket);

/// Neither waits nor fails.
void send_last_reply(const Descriptor &socket, const nsgx_monitor_reply &reply);

} // namespace nsgx
