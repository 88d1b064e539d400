#include "edger8r/compartments.hpp"

#include "abi/compartments.h"

#include <algorithm>
#include <set>

namespace nsgx::edl {
namespace {

constexpr uint64_t least_stack = 0x8000;
constexpr uint64_t greatest_size = uint64_t{1} << 40;

uint32_t set_of(const Interface &interface, const std::vector<std::string> &names, const Location &where) {
    uint32_t set = 0;
    for (const std::string &name : names) {
        const int number = compartment_number(interface, name);
        if (number < 0)
            fail_at(where, "'{}' is not a compartment", name);
        set |= 1U << number;
    }
    return set;
}

uint32_t all_below(const Interface &interface, const Area &compartment) {
    const std::vector<Area> &areas = interface.areas;
    uint32_t below = set_of(interface, compartment.above, compartment.where);
    for (size_t round = 0; round < areas.size(); ++round)
        for (size_t number = 0; number < areas.size(); ++number)
            if (below >> number & 1)
                below |= set_of(interface, areas[number].above, areas[number].where);
    return below;
}

void check_area(const Interface &interface, const Area &area) {
    if (area.name == "core" || area.name.size() >= sizeof nsgx_compartment_listing::name)
        fail_at(area.where, "'{}' is reserved, or longer than {} characters", area.name,
                sizeof nsgx_compartment_listing::name - 1);
    if (std::max(area.size, area.stack_size) > greatest_size)
        fail_at(area.where, "'{}' asks for more than 1 TiB", area.name);
    if (area.is_region) {
        if (area.size == 0)
            fail_at(area.where, "region '{}' needs a size, as in: size(4096)", area.name);
        set_of(interface, area.readers, area.where);
        set_of(interface, area.writers, area.where);
    } else if (area.stack_size < least_stack) {
        fail_at(area.where, "the stack of '{}' must have at least {:#x} bytes", area.name, least_stack);
    } else if (all_below(interface, area) >> compartment_number(interface, area.name) & 1) {
        fail_at(area.where, "'{}' is ranked above itself", area.name);
    }
}

void check_gate(const Interface &interface, const TypeTable &types, const Function &gate) {
    if (gate.is_switchless || gate.propagates_errno || gate.is_dllimport || !gate.convention.empty())
        fail_at(gate.where, "'{}' is a gate, which takes only 'allow'", gate.name);
    const uint32_t callers = callers_of(interface, gate);
    if (gate.owner.empty() && callers == 0)
        fail_at(gate.where, "'{}' is the core's, so it needs 'allow' with the compartments that may call it",
                gate.name);
    if (std::ranges::count(gate.allowed, gate.owner) != 0)
        fail_at(gate.where, "'{}' calls its own function '{}' without a gate", gate.owner, gate.name);
    for (const Variable &parameter : gate.parameters) {
        if (parameter.type.stars <= 1 && types.deep_pointers(parameter.type) > 0)
            fail_at(parameter.where, "'{}' needs a deep copy, which gates do not make", parameter.name);
        if (parameter.attributes.user_check && callers != 0)
            fail_at(parameter.where,
                    "with 'user_check', a caller could point '{}' at the callee's own memory; copy it with "
                    "[in] or "
                    "[out], or pass an offset into a region",
                    parameter.name);
    }
}

} // namespace

void check_compartments(const Interface &interface, const TypeTable &types) {
    if (interface.areas.size() > NSGX_MAX_AREAS)
        fail_at(interface.areas[NSGX_MAX_AREAS].where,
                "there are protection keys for only {} compartments and regions", NSGX_MAX_AREAS);
    std::set<std::string> names;
    for (const Area &area : interface.areas)
        if (!names.insert(area.name).second)
            fail_at(area.where, "'{}' is already a compartment or a region", area.name);
    for (const Area &area : interface.areas)
        check_area(interface, area);
    for (const Function &gate : interface.gates)
        check_gate(interface, types, gate);
    if (!interface.areas.empty() &&
        std::ranges::count(interface.gates, "", &Function::owner) == std::ssize(interface.gates))
        fail_at(interface.areas.front().where, "no compartment has a function, so nothing can enter one");
}

int compartment_number(const Interface &interface, const std::string &name) {
    const auto found = std::ranges::find(interface.areas, name, &Area::name);
    return found == interface.areas.end() || found->is_region
               ? -1
               : static_cast<int>(found - interface.areas.begin());
}

Reach reach_of(const Interface &interface, const Area &compartment) {
    const uint32_t self = 1U << compartment_number(interface, compartment.name);
    Reach reach{.writable = self | all_below(interface, compartment)};
    for (size_t number = 0; number < interface.areas.size(); ++number) {
        const Area &area = interface.areas[number];
        if (set_of(interface, area.readers, area.where) & self)
            reach.readable |= 1U << number;
        if (set_of(interface, area.writers, area.where) & self)
            reach.writable |= 1U << number;
    }
    reach.readable |= reach.writable;
    return reach;
}

uint32_t callers_of(const Interface &interface, const Function &gate) {
    return set_of(interface, gate.allowed, gate.where);
}

} // namespace nsgx::edl
