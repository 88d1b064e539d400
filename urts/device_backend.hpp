#pragma once

#include "urts/backend.hpp"

namespace nsgx {

/// Shared mode, with the enclave entered through the NestedSGX driver at that path (abi/driver.h). Throws
/// Error if the driver is not there, or refuses this process.
std::unique_ptr<Backend> open_device_backend(const std::string &path);

} // namespace nsgx
