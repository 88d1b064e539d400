// Whether the app uses the monitor service, and how it knows that it has reached the real one.
#pragma once

#include "abi/level.h"
#include "support/descriptor.hpp"

#include <string>
#include <utility>

namespace nsgx {

/// The service's socket, or nothing if the app is to start a monitor. Throws Error if NSGX_REQUIRE cannot be
/// met, or a variable has a wrong value.
std::string chosen_service();

/// A session, and the service's words about itself. Throws Error.
std::pair<Descriptor, std::string> connect_to_service(const std::string &name);

/// Throws Error, with the cause, if the level is below NSGX_REQUIRE.
void require_level(nsgx_level level, const std::string &cause);

} // namespace nsgx
