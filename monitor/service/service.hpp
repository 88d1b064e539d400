// nsgx-monitor --service: one monitor, under a user of its own, for every app on the machine.
#pragma once

#include "abi/monitor.h"
#include "monitor/account.hpp"

#include <vector>

namespace nsgx {

struct ServiceOptions {
    std::string socket = NSGX_SERVICE_SOCKET;
    std::string state_folder = NSGX_SERVICE_STATE_FOLDER;
    std::string user; ///< to become, if started as root
    Limits limits;    ///< for each user
};

std::string service_usage();

/// Throws Error (SGX_ERROR_INVALID_PARAMETER).
ServiceOptions parse_service_options(const std::vector<std::string> &arguments);

/// Serves until SIGTERM, SIGINT or SIGHUP, and then exits. Throws Error if it cannot start.
[[noreturn]] void run_service(const ServiceOptions &options);

} // namespace nsgx
