#pragma once

#include "edger8r/marshalling.hpp"

#include <set>

namespace nsgx::edl {

/// Zeroes the padding of values that leave the enclave or a compartment, which would otherwise hold old stack
/// bytes.
class PaddingClearer {
public:
    PaddingClearer(Code &code, const TypeTable &types) : code_(code), types_(types) {}

    /// Defines what clear() calls for this type. Goes between functions.
    void prepare(const Type &type) {
        const Definition *structure = type.stars == 0 ? types_.structure(type) : nullptr;
        if (!structure || !prepared_.insert(structure).second)
            return;
        for (const Variable &member : structure->members)
            prepare(member.type);
        code_.blank();
        code_.line("NSGX_INLINE void nsgx_padding_of_{0}(struct {0} *nsgx_value) {{", structure->name);
        for (auto member = structure->members.begin(); member != structure->members.end(); ++member) {
            const auto next = member + 1;
            clear_member(*member);
            code_.line("NSGX_CLEAR_GAP(nsgx_value->{}, {});", member->name,
                       next == structure->members.end() ? "nsgx_value + 1" : "&nsgx_value->" + next->name);
        }
        code_.add("}");
    }

    void clear(const Type &type, const std::string &value) {
        if (const std::string function = clearer(type); !function.empty())
            code_.line("{}(&{});", function, value);
    }

private:
    /// Empty for a type without padding.
    std::string clearer(const Type &type) const {
        if (type.stars > 0)
            return "";
        if (types_.structure(type))
            return "nsgx_padding_of_" + type.name;
        if (type.kind == TypeKind::LongDouble)
            return "nsgx_clear_long_double";
        const bool may_have_padding =
            type.kind == TypeKind::Struct || type.kind == TypeKind::Union || type.kind == TypeKind::Foreign;
        return may_have_padding ? "NSGX_CLEAR_PADDING" : "";
    }

    void clear_member(const Variable &member) {
        const std::string value = "nsgx_value->" + member.name;
        if (!member.is_array() || clearer(member.type).empty()) {
            clear(member.type, value);
            return;
        }
        code_.add("{");
        code_.add("size_t nsgx_index;");
        code_.line("for (nsgx_index = 0; nsgx_index < {}; nsgx_index++) {{", member.element_count());
        clear(member.type, format("(({} *)&{})[nsgx_index]", member.type.spelling, value));
        code_.add("}");
        code_.add("}");
    }

    Code &code_;
    const TypeTable &types_;
    std::set<const Definition *> prepared_;
};

} // namespace nsgx::edl
