#include "edger8r/check.hpp"

#include "edger8r/attributes.hpp"
#include "edger8r/compartments.hpp"
#include "edger8r/limits.hpp"

#include <algorithm>
#include <set>

namespace nsgx::edl {
namespace {

/// The local variables of generated functions.
constexpr std::string_view reserved_names[] = {"nsgx_buffers", "nsgx_ms", "nsgx_shared", "nsgx_status",
                                               "nsgx_transfer"};

/// Names that must all differ.
class Scope {
public:
    void declare(const std::string &name, const Location &where) {
        if (std::ranges::find(reserved_names, name) != std::end(reserved_names))
            fail_at(where, "the name '{}' is reserved for generated code", name);
        const auto [first, is_new] = places_.emplace(name, where);
        if (!is_new)
            fail_at(where, "'{}' is already declared at {}", name, first->second.text());
    }

private:
    std::map<std::string, Location> places_;
};

template <typename Declaration>
void check_length(const std::vector<Declaration> &list, std::string_view items) {
    if (list.size() > max_list_length)
        fail_at(list[max_list_length].where, "there are more than {} {}", max_list_length, items);
}

class Checker {
public:
    Checker(const Interface &interface, const TypeTable &types) : interface_(interface), types_(types) {}

    std::vector<std::string> run(bool is_enclave) {
        check_length(interface_.ecalls, "ECALLs");
        check_length(interface_.ocalls, "OCALLs");
        for (const Definition &definition : interface_.definitions)
            check_definition(definition);
        for (const Function &function : interface_.ecalls)
            check_function(function);
        for (const Function &function : interface_.ocalls)
            check_function(function);
        check_length(interface_.gates, "gates");
        for (const Function &function : interface_.gates)
            check_function(function);
        check_compartments(interface_, types_);
        const std::set<std::string> allowed = check_allow_lists();
        if (is_enclave)
            check_reachable(allowed);
        return std::move(warnings_);
    }

private:
    void warn(const Location &where, const std::string &cause) {
        warnings_.push_back(format("{}: warning: {}", where.text(), cause));
    }

    void check_definition(const Definition &definition) {
        check_length(definition.members, "members");
        Scope members;
        for (const Variable &member : definition.members) {
            members.declare(member.name, member.where);
            check_member(member, definition);
        }
        for (const Enumerator &enumerator : definition.enumerators)
            globals_.declare(enumerator.name, definition.where);
    }

    void check_function(const Function &function) {
        globals_.declare(function.name, function.where);
        check_length(function.parameters, "parameters");
        Scope parameters;
        for (const Variable &parameter : function.parameters) {
            parameters.declare(parameter.name, parameter.where);
            check_parameter(parameter, function);
            check_deep_copy(parameter);
        }
        if (function.result.stars == 0 && types_.deep_pointers(function.result) > 0)
            warn(function.where, format("'{}' returns a structure by value, so its pointers are not followed",
                                        function.name));
    }

    void check_deep_copy(const Variable &parameter) {
        const Definition *structure = types_.structure(parameter.type);
        if (!structure || parameter.type.stars > 1 || types_.deep_pointers(parameter.type) == 0)
            return;
        if (parameter.attributes.in || parameter.attributes.user_check)
            return;
        const std::string cause =
            format("a deep copy of '{}' needs a pointer with [in] or [in, out], which '{}' is not",
                   structure->name, parameter.name);
        // Intel's tool does not look into the structures inside a structure, and so accepts these.
        if (std::ranges::any_of(structure->members, &Attributes::has_length, &Variable::attributes))
            fail_at(parameter.where, "{}", cause);
        warn(parameter.where, cause + "; its pointers cross as they are");
    }

    std::set<std::string> check_allow_lists() const {
        std::set<std::string> ecalls;
        for (const Function &ecall : interface_.ecalls)
            ecalls.insert(ecall.name);
        std::set<std::string> allowed;
        for (const Function &ocall : interface_.ocalls) {
            for (const std::string &name : ocall.allowed) {
                if (!ecalls.contains(name))
                    fail_at(ocall.where, "'{}' allows '{}', which is not an ECALL", ocall.name, name);
                allowed.insert(name);
            }
        }
        return allowed;
    }

    void check_reachable(const std::set<std::string> &allowed) {
        if (std::ranges::none_of(interface_.ecalls, &Function::is_public))
            fail_at(interface_.where, "the enclave has no public ECALL, so nothing can enter it");
        for (const Function &ecall : interface_.ecalls) {
            if (!ecall.is_public && !allowed.contains(ecall.name))
                warn(ecall.where, format("no OCALL allows the private ECALL '{}'", ecall.name));
        }
    }

    const Interface &interface_;
    const TypeTable &types_;
    Scope globals_;
    std::vector<std::string> warnings_;
};

} // namespace

std::vector<std::string> check(const Interface &interface, const TypeTable &types, bool is_enclave) {
    return Checker(interface, types).run(is_enclave);
}

} // namespace nsgx::edl
