// A program's policy between its two forms.
#pragma once

#include "abi/posix_policy.h"
#include "support/bytes.hpp"

#include <string>
#include <vector>

namespace nsgx {

struct ProgramRule {
    nsgx_rule head{}; ///< but for its size
    std::string text;
};

struct ProgramPolicy {
    uint32_t settings = 0;
    std::vector<ProgramRule> rules;
};

/// compiled.cpp. Encoding sorts the rules and drops repeats; decoding throws Error for anything malformed.
Bytes encode_program_policy(const ProgramPolicy &policy);
ProgramPolicy decode_program_policy(ByteView compiled);

/// addresses.cpp: HOST[/BITS]:PORTS, to and from a rule's range and flags.
void parse_address_rule(const std::string &text, nsgx_rule &rule);
std::string describe_address_rule(const nsgx_rule &rule);

} // namespace nsgx
