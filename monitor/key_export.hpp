// A root key on its way to another machine. Every function throws Error with the reason.
#pragma once

#include "monitor/root_key.hpp"

namespace nsgx {

/// Names a root key, and tells nothing of it.
std::string fingerprint_of(const RootKey &key);

/// Refuses if sealed data under these settings depends on hardware as well, so that no copy could open it.
void check_not_hardware_bound(const RootSettings &settings);

/// Text that only the holder of the RSA key can open. `public_key` is a PEM file.
std::string export_root_key(const RootKey &key, const std::string &public_key);

/// Both are files. An encrypted private key asks for its passphrase on the terminal.
RootKey open_exported_key(const std::string &exported, const std::string &private_key);

} // namespace nsgx
