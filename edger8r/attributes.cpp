#include "edger8r/attributes.hpp"

namespace nsgx::edl {
namespace {

void refuse_if(bool is_wrong, const Variable &variable, std::string_view cause) {
    if (is_wrong)
        fail_at(variable.where, "'{}' {}", variable.name, cause);
}

bool may_be_number(const Variable &variable) {
    const TypeKind kind = variable.type.kind;
    return variable.is_value() && kind != TypeKind::Struct && kind != TypeKind::Union;
}

/// A name that is none of `neighbours` is refused as not being `expected`, unless that is empty.
void check_lengths(const Variable &variable, const std::vector<Variable> &neighbours,
                   const std::string &expected) {
    for (const Length *length : {&variable.attributes.size, &variable.attributes.count}) {
        if (!length->is_name)
            continue;
        const Variable *source = find_variable(neighbours, length->text);
        if (!source && !expected.empty())
            fail_at(length->where, "'{}' is not {}", length->text, expected);
        if (source && !may_be_number(*source))
            fail_at(length->where, "'{}' gives the length of '{}', so it must be a number", length->text,
                    variable.name);
    }
}

void check_typedef_hints(const Variable &parameter) {
    const Attributes &is = parameter.attributes;
    const bool is_typedef = parameter.type.kind == TypeKind::Foreign && parameter.type.stars == 0;
    refuse_if((is.isptr || is.isary) && !is_typedef, parameter,
              "does not have a typedef name as its type, so 'isptr' and 'isary' do not apply");
    refuse_if(is.isptr && is.isary, parameter, "cannot be both 'isptr' and 'isary'");
    refuse_if((is.isptr || is.isary) && parameter.is_array(), parameter,
              "is declared as an array, so 'isptr' and 'isary' do not apply");
    refuse_if(is.readonly && !is.isptr, parameter, "has 'readonly', which goes only with 'isptr'");
    refuse_if(parameter.is_value() && is != Attributes(), parameter,
              is_typedef ? "has pointer attributes; if its type is a pointer or array, add 'isptr' or 'isary'"
                         : "is passed by value and takes no attributes");
}

void check_direction(const Variable &parameter) {
    const Attributes &is = parameter.attributes;
    const bool is_array = parameter.is_array() || is.isary;
    refuse_if(!parameter.is_copied() && !is.user_check, parameter,
              "needs a direction: [in], [out], [in, out] or [user_check]");
    refuse_if(parameter.is_copied() && is.user_check, parameter,
              "cannot have both a direction and 'user_check'");
    refuse_if(is.user_check && (is.has_length() || is.is_string()), parameter,
              "is 'user_check', so nothing is copied and 'size', 'count' and 'string' do not apply");
    refuse_if(is.out &&
                  (is.readonly || (is_array ? parameter.type.is_const : parameter.type.points_to_const)),
              parameter, "is read-only, so it cannot be 'out'");
}

void check_string(const Variable &parameter) {
    const Attributes &is = parameter.attributes;
    const bool is_plain_pointer = parameter.type.stars == 1 && !parameter.is_array();
    refuse_if(is.string && !(is_plain_pointer && parameter.type.kind == TypeKind::Char), parameter,
              "is not a pointer to char, so it cannot be a 'string'");
    refuse_if(is.wstring && !(is_plain_pointer && parameter.type.kind == TypeKind::WideChar), parameter,
              "is not a pointer to wchar_t, so it cannot be a 'wstring'");
    refuse_if(is.is_string() && is.has_length(), parameter, "is a string, so it takes no 'size' or 'count'");
    refuse_if(is.is_string() && !is.in, parameter,
              "is a string, whose length comes from the caller's text: add 'in', or use 'size=' instead");
}

void check_extent(const Variable &parameter) {
    const Attributes &is = parameter.attributes;
    const Type &type = parameter.type;
    refuse_if((parameter.is_array() || is.isary) && is.has_length(), parameter,
              "is an array, so it takes no 'size' or 'count'");
    refuse_if(parameter.is_array() && type.stars > 0 && parameter.is_copied(), parameter,
              "is an array of pointers, whose targets would not be copied; use a structure with a deep copy");
    refuse_if(type.kind == TypeKind::Void && type.stars == 1 && parameter.is_copied() && !is.size, parameter,
              "points to void, so it needs 'size='");
}

} // namespace

void check_parameter(const Variable &parameter, const Function &function) {
    refuse_if(parameter.type.is_void(), parameter, "has type void");
    check_typedef_hints(parameter);
    if (parameter.is_value())
        return;
    check_direction(parameter);
    check_string(parameter);
    check_extent(parameter);
    // Intel's tool lets an OCALL take a length from a constant in an included header.
    check_lengths(parameter, function.parameters,
                  function.side == Side::Trusted ? format("a parameter of '{}'", function.name) : "");
}

void check_member(const Variable &member, const Definition &definition) {
    refuse_if(member.type.is_void(), member, "has type void");
    if (member.attributes == Attributes())
        return;
    refuse_if(definition.kind == TypeKind::Union, member, "is in a union, whose members take no attributes");
    Attributes others = member.attributes;
    others.size = others.count = {};
    refuse_if(others != Attributes(), member, "is a member, so it takes only 'size' and 'count'");
    refuse_if(member.type.stars == 0 || member.is_array(), member,
              "is not a pointer, so it takes no 'size' or 'count'");
    check_lengths(member, definition.members, format("a member of '{}'", definition.name));
}

} // namespace nsgx::edl
