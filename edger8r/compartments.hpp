// What an EDL file's compartments mean: who may reach which memory and call which gate.
#pragma once

#include "edger8r/model.hpp"

namespace nsgx::edl {

/// Sets of areas have a bit for each, by its place in the interface.
struct Reach {
    uint32_t readable = 0;
    uint32_t writable = 0;
};

/// Throws at a fault that only compartments can have. The other functions need an interface that has passed.
void check_compartments(const Interface &interface, const TypeTable &types);

/// The number of the compartment with that name, or -1.
int compartment_number(const Interface &interface, const std::string &name);

Reach reach_of(const Interface &interface, const Area &compartment);
uint32_t callers_of(const Interface &interface, const Function &gate);

} // namespace nsgx::edl
