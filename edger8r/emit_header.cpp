// NAME_t.h and NAME_u.h. Their guards, includes and macros are Intel's, since programs lean on them.
#include "edger8r/emit_gates.hpp"

#include <algorithm>

namespace nsgx::edl {
namespace {

std::string upper_case(std::string name) {
    for (char &character : name) {
        if (character >= 'a' && character <= 'z')
            character += 'A' - 'a';
    }
    return name;
}

void include_headers(Code &code, const Includes &includes, Side side) {
    code.add("#include <stddef.h>");
    code.add("#include <stdint.h>");
    if (side == Side::Untrusted)
        code.add("#include <string.h>");
    code.add("#include <wchar.h>");
    code.add("#include \"sgx_edger8r.h\"");
    code.blank();
    for (const std::string &name : includes.common)
        code.line("#include \"{}\"", name);
    for (const std::string &name : side == Side::Trusted ? includes.trusted : includes.untrusted) {
        if (std::ranges::find(includes.common, name) == includes.common.end())
            code.line("#include \"{}\"", name);
    }
    code.add("#include <stdlib.h>");
}

void define_enumeration(Code &code, const Definition &definition) {
    if (definition.enumerators.empty())
        return;
    code.blank();
    code.add(definition.name.empty() ? "enum {" : format("typedef enum {} {{", definition.name));
    for (const Enumerator &enumerator : definition.enumerators)
        code.line("{}{}{}{}", enumerator.name, enumerator.value.empty() ? "" : " = ", enumerator.value,
                  &enumerator == &definition.enumerators.back() ? "" : ",");
    code.add(definition.name.empty() ? "};" : format("}} {};", definition.name));
}

void define_aggregate(Code &code, const Definition &definition) {
    code.blank();
    code.line("#ifndef _{}", definition.name);
    code.line("#define _{}", definition.name);
    code.line("typedef {} {} {{", keyword(definition.kind), definition.name);
    for (const Variable &member : definition.members)
        code.line("{}{};", declare(member.type.spelling, member.name), dimensions(member));
    code.line("}} {};", definition.name);
    code.add("#endif");
}

/// The guard lets an app include the headers of two enclaves that share an OCALL.
void declare_ocall(Code &code, const Function &ocall) {
    const std::string guard = upper_case(ocall.name) + "_DEFINED__";
    const std::string bridge =
        format("SGX_UBRIDGE({}, {}, {})", ocall.convention.empty() ? "SGX_NOCONVENTION" : ocall.convention,
               ocall.name, parameter_list(ocall));
    code.line("#ifndef {}", guard);
    code.line("#define {}", guard);
    code.line("{}{};", ocall.is_dllimport ? "SGX_DLLIMPORT " : "", declare(ocall.result.spelling, bridge));
    code.add("#endif");
}

void declare_functions(Code &code, const Unit &unit, Side side) {
    const Interface &interface = unit.interface;
    code.blank();
    if (side == Side::Trusted) {
        code.add("/* ECALLs: the enclave defines these. */");
        for (const Function &ecall : interface.ecalls)
            code.line("{}{};", declare(ecall.result.spelling, ecall.name), parameter_list(ecall));
    } else {
        code.add("/* OCALLs: the app defines these. */");
        for (const Function &ocall : interface.ocalls)
            declare_ocall(code, ocall);
    }
    code.blank();
    code.line("/* Calls to the {}. */", side == Side::Trusted ? "app" : "enclave");
    for (const Function &function : side == Side::Trusted ? interface.ocalls : interface.ecalls)
        code.line("{};", Marshalling(unit, function).proxy_signature());
}

} // namespace

std::string emit_header(const Unit &unit, Side side) {
    const std::string guard =
        format("{}_{}_H__", upper_case(unit.interface.identifier()), side == Side::Trusted ? 'T' : 'U');
    Code code;
    code.line("#ifndef {}", guard);
    code.line("#define {}", guard);
    code.blank();
    include_headers(code, unit.interface.includes, side);
    code.blank();
    code.add("#define SGX_CAST(type, item) ((type)(item))");
    code.blank();
    code.add("#ifdef __cplusplus\nextern \"C\" {\n#endif");
    for (const Definition *definition : unit.types.in_order()) {
        if (definition->kind == TypeKind::Enum)
            define_enumeration(code, *definition);
        else
            define_aggregate(code, *definition);
    }
    if (unit.compartment.empty())
        declare_functions(code, unit, side);
    if (side == Side::Trusted)
        declare_gates(code, unit);
    code.blank();
    code.add("#ifdef __cplusplus\n}\n#endif");
    code.blank();
    code.add("#endif");
    return code.text();
}

} // namespace nsgx::edl
