// The text of the four generated files, for an interface that has passed its checks.
#pragma once

#include "edger8r/model.hpp"

namespace nsgx::edl {

struct Unit {
    const Interface &interface;
    const TypeTable &types;
    std::string proxy_prefix; ///< goes before the name of each ECALL in the app
    std::string sdk_headers;  ///< the SDK's include folder, or empty
    std::string compartment;  ///< whose trusted side to write; empty for the enclave's core
};

std::string emit_header(const Unit &unit, Side side);
std::string emit_trusted_source(const Unit &unit);
std::string emit_untrusted_source(const Unit &unit);

} // namespace nsgx::edl
