#include "edger8r/emit_gates.hpp"

#include "abi/compartments.h"
#include "abi/entry.h"
#include "edger8r/compartments.hpp"

#include <algorithm>

namespace nsgx::edl {
namespace {

bool is_core(const Unit &unit) {
    return unit.compartment.empty();
}

bool defines(const Unit &unit, const Function &gate) {
    return gate.owner == unit.compartment;
}

bool calls(const Unit &unit, const Function &gate) {
    return !defines(unit, gate) && (is_core(unit) || std::ranges::count(gate.allowed, unit.compartment) != 0);
}

bool reaches(const Unit &unit, const Area &area) {
    return area.is_region && (is_core(unit) || std::ranges::count(area.readers, unit.compartment) != 0 ||
                              std::ranges::count(area.writers, unit.compartment) != 0);
}

/// A gate has the `ms` of an ECALL, but like an OCALL it names no enclave.
std::string proxy_signature(const Unit &unit, Function gate) {
    gate.side = Side::Untrusted;
    return Marshalling(unit, gate).proxy_signature();
}

/// What objcopy calls the bounds of a file NAME.compartment.
std::string file_symbol(const Area &compartment, std::string_view bound) {
    return format("_binary_{}_compartment_{}", compartment.name, bound);
}

void define_bridge(Code &code, const Marshalling &ms, PaddingClearer &padding) {
    padding.prepare(ms.function().result);
    code.blank();
    code.line("static void nsgx_bridge_{}(void *nsgx_shared) {{", ms.function().name);
    code.add(ms.has_ms() ? format("{0} *nsgx_ms = ({0} *)nsgx_shared;", ms.type()) : "(void)nsgx_shared;");
    code.add(ms.call("nsgx_ms->"));
    padding.clear(ms.function().result, "nsgx_ms->" + ms.result_field());
    code.add("}");
}

void define_proxy(Code &code, const Unit &unit, const Marshalling &ms, size_t number,
                  PaddingClearer &padding) {
    const Function &gate = ms.function();
    for (const Variable &parameter : gate.parameters)
        if (parameter.is_value())
            padding.prepare(parameter.type);
    const char *shared = ms.has_ms() ? "&nsgx_ms" : "NULL";
    const std::string call =
        is_core(unit) ? format("nsgx_cross(NULL, {}, {}, {})", number, shared, ms.buffer_arguments())
                      : format("nsgx_request_gate({}, {})", number, shared);
    code.blank();
    if (!ms.has_ms()) {
        code.line("{} {{", proxy_signature(unit, gate));
        code.line("return {};", call);
        code.add("}");
        return;
    }
    ms.begin_proxy(code, proxy_signature(unit, gate));
    for (const Variable &parameter : gate.parameters)
        if (parameter.is_value())
            padding.clear(parameter.type, "nsgx_ms." + ms.field(parameter));
    code.line("nsgx_status = {};", call);
    ms.end_proxy(code);
}

/// The sizes of buffers come from the core's own copy of `ms`.
void define_relay(Code &code, const Marshalling &ms, size_t number) {
    code.blank();
    code.line(
        "static sgx_status_t nsgx_relay_{}(const struct nsgx_area_state *nsgx_caller, void *nsgx_shared) {{",
        ms.function().name);
    code.add("sgx_status_t nsgx_status;");
    if (ms.has_ms()) {
        code.line("{} nsgx_ms;", ms.type());
        ms.declare_buffers(code);
        code.blank();
        code.add("sgx_lfence();");
        code.add("nsgx_read_once(&nsgx_ms, nsgx_shared, sizeof nsgx_ms);");
        ms.describe_buffers(code);
    } else {
        code.add("(void)nsgx_shared;");
    }
    code.line("nsgx_status = nsgx_cross(nsgx_caller, {}, {}, {});", number, ms.has_ms() ? "&nsgx_ms" : "NULL",
              ms.buffer_arguments());
    if (ms.has_result()) {
        code.add("if (nsgx_status == SGX_SUCCESS)");
        code.line("    __builtin_memcpy(nsgx_shared, &nsgx_ms, sizeof nsgx_ms.{});", ms.result_field());
    }
    code.add("return nsgx_status;");
    code.add("}");
}

std::string bridge_or_null(const Unit &unit, const Function &gate) {
    return defines(unit, gate) ? "nsgx_bridge_" + gate.name : "NULL";
}

void define_bridge_table(Code &code, const Unit &unit) {
    code.blank();
    code.add("nsgx_bridge_t *const nsgx_bridges[] = {");
    for (const Function &gate : unit.interface.gates)
        code.line("{},", bridge_or_null(unit, gate));
    code.add("};");
}

void define_area_plans(Code &code, const Interface &interface) {
    code.blank();
    for (const Area &area : interface.areas)
        if (!area.is_region)
            code.line("extern const char {}[];", file_symbol(area, "start"));
    code.add("static const nsgx_area_plan_t nsgx_area_plans[] = {");
    for (const Area &area : interface.areas) {
        const Reach reach = area.is_region ? Reach{} : reach_of(interface, area);
        code.line(R"({{"{}", {}, {:#x}, {:#x}, {:#x}, {:#x}, {:d}}},)", area.name,
                  area.is_region ? "NULL" : file_symbol(area, "start"), area.size, area.stack_size,
                  reach.readable, reach.writable, area.has_keys);
    }
    code.add("};");
}

void define_layout(Code &code, const Unit &unit) {
    const Interface &interface = unit.interface;
    define_area_plans(code, interface);
    code.add("static const nsgx_gate_plan_t nsgx_gate_plans[] = {");
    for (const Function &gate : interface.gates) {
        const Marshalling ms(unit, gate);
        code.line(R"({{"{}", {}, {:#x}, {}, {}, {}, {}}},)", gate.name,
                  gate.owner.empty() ? "NSGX_CORE"
                                     : std::to_string(compartment_number(interface, gate.owner)),
                  callers_of(interface, gate), ms.has_ms() ? format("sizeof({})", ms.type()) : "0",
                  ms.has_result() ? format("sizeof({})", gate.result.spelling) : "0",
                  gate.allowed.empty() ? "NULL" : "nsgx_relay_" + gate.name, bridge_or_null(unit, gate));
    }
    code.add("};");
    code.line("const nsgx_compartment_layout_t nsgx_compartment_layout = {{nsgx_area_plans, {}, "
              "nsgx_gate_plans, {}}};",
              interface.areas.size(), interface.gates.size());
}

/// NSGX_NOTE_COMPARTMENTS, for the signer and the monitor.
void define_note(Code &code, const Interface &interface) {
    const auto directive = [&](const std::string &text) { code.line(R"(        "{}\n")", text); };
    code.blank();
    code.add(R"(__asm__(".pushsection .note.nestedsgx, \"a\", @note\n")");
    directive(format(".balign 4; .long {}, 2f - 1f, {}", sizeof NSGX_NOTE_OWNER, NSGX_NOTE_COMPARTMENTS));
    directive(R"(.asciz \")" NSGX_NOTE_OWNER R"(\"; .balign 4)");
    directive(format("1: .long {}, nsgx_gate_drop - ., nsgx_gate_raise - ., trts_guarded_restore - .",
                     NSGX_COMPARTMENTS_VERSION));
    for (const Area &area : interface.areas) {
        if (area.is_region)
            continue;
        directive(format(".long {} - ., {} - .", file_symbol(area, "start"), file_symbol(area, "end")));
        directive(format(R"(.ascii \"{}\"; .zero {})", area.name,
                         sizeof nsgx_compartment_listing::name - area.name.size()));
    }
    code.add(R"(        "2: .popsection");)");
}

} // namespace

void declare_gates(Code &code, const Unit &unit) {
    const Interface &interface = unit.interface;
    if (interface.areas.empty())
        return;
    code.blank();
    code.line("/* Behind gates: {} defines these. */", is_core(unit) ? "the core" : unit.compartment);
    for (const Function &gate : interface.gates)
        if (defines(unit, gate))
            code.line("{}{};", declare(gate.result.spelling, gate.name), parameter_list(gate));
    code.blank();
    code.add("/* The gates and regions that it was granted. */");
    for (const Function &gate : interface.gates)
        if (calls(unit, gate))
            code.line("{};", proxy_signature(unit, gate));
    for (const Area &area : interface.areas) {
        if (reaches(unit, area)) {
            code.line("void *{}_region(void);", area.name);
            code.line("#define {}_region_size ((size_t){})", area.name, area.size);
        }
    }
}

void define_gates(Code &code, const Unit &unit, PaddingClearer &padding) {
    const Interface &interface = unit.interface;
    if (interface.areas.empty())
        return;
    for (size_t number = 0; number < interface.gates.size(); ++number) {
        const Function &gate = interface.gates[number];
        const Marshalling ms(unit, gate);
        ms.define_type(code);
        if (defines(unit, gate))
            define_bridge(code, ms, padding);
        if (calls(unit, gate))
            define_proxy(code, unit, ms, number, padding);
        if (is_core(unit) && !gate.allowed.empty())
            define_relay(code, ms, number);
    }
    for (size_t number = 0; number < interface.areas.size(); ++number) {
        if (reaches(unit, interface.areas[number])) {
            code.blank();
            code.line("void *{}_region(void) {{", interface.areas[number].name);
            code.line("return nsgx_area_address({});", number);
            code.add("}");
        }
    }
    if (!is_core(unit))
        return define_bridge_table(code, unit);
    define_layout(code, unit);
    define_note(code, interface);
}

} // namespace nsgx::edl
