#pragma once

#include "aesm-shim/server/listener.hpp"

#include <chrono>
#include <list>

namespace nsgx {

/// Serves AESM clients until `stop` is readable. A connection carries one request and its answer, each after
/// a 32-bit length, and is dropped once `patience` has passed.
void serve_clients(const std::list<Listener> &listeners, const Descriptor &stop,
                   std::chrono::milliseconds patience);

} // namespace nsgx
