// A program's policy, from the file that its owner writes to the note that is linked into the enclave.
#pragma once

#include "support/bytes.hpp"

#include <string>

namespace nsgx {

/// Reads a policy file into the form of abi/posix_policy.h. Throws Error, naming the file and the setting.
Bytes compile_program_policy(const std::string &path);

/// A C source file that defines the measured note. It includes no header, and holds the policy only as
/// numbers. An enclave that is linked without one has the empty policy.
std::string program_policy_source(ByteView compiled);

/// A compiled policy as a policy file again, in its one normal spelling.
std::string describe_program_policy(ByteView compiled);

} // namespace nsgx
