// NAME_t.c: a bridge for each ECALL, the two tables that trts reads, and a proxy for each OCALL.
#include "abi/call_list.h"
#include "edger8r/emit_gates.hpp"

#include <set>

namespace nsgx::edl {
namespace {

void call_ecall(Code &code, const Marshalling &ms, PaddingClearer &padding) {
    code.add(ms.call("nsgx_ms.", ms.buffer_count() > 0 ? "nsgx_transfer.status" : "nsgx_status"));
    if (!ms.has_result())
        return;
    const std::string result = "nsgx_ms." + ms.result_field();
    padding.clear(ms.function().result, result);
    code.line("__builtin_memcpy(nsgx_shared, &{0}, sizeof {0});", result);
}

void define_bridge(Code &code, const Marshalling &ms, PaddingClearer &padding) {
    const bool has_buffers = ms.buffer_count() > 0;
    padding.prepare(ms.function().result);
    ms.define_type(code);
    code.blank();
    code.line("static sgx_status_t nsgx_bridge_{}(void *nsgx_shared) {{", ms.function().name);
    if (!has_buffers)
        code.add("sgx_status_t nsgx_status = SGX_SUCCESS;");
    if (ms.has_ms()) {
        code.line("{} nsgx_ms;", ms.type());
        ms.declare_buffers(code);
        if (has_buffers)
            code.add("nsgx_transfer_t nsgx_transfer;");
        code.blank();
    }
    code.add(ms.has_ms() ? "if (!nsgx_fetch_ms(&nsgx_ms, nsgx_shared, sizeof nsgx_ms))" : "if (nsgx_shared)");
    code.add("    return SGX_ERROR_INVALID_PARAMETER;");
    if (has_buffers) {
        ms.describe_buffers(code);
        code.line("if (nsgx_accept_ecall(&nsgx_transfer, {})) {{", ms.buffer_arguments());
        call_ecall(code, ms, padding);
        code.add("}");
        code.add("return nsgx_transfer_end(&nsgx_transfer);");
    } else {
        call_ecall(code, ms, padding);
        code.add("return nsgx_status;");
    }
    code.add("}");
}

void define_ecall_table(Code &code, const std::vector<Function> &ecalls) {
    code.blank();
    code.add("SGX_EXTERNC const struct nsgx_ecalls {");
    code.add("size_t nr_ecall;");
    code.add("struct {");
    code.add("sgx_status_t (*ecall_addr)(void *);");
    code.add("uint8_t is_priv;");
    code.add("uint8_t is_switchless;");
    code.line("}} ecall_table[{}];", ecalls.size());
    code.line("}} g_ecall_table = {{{}, {{", ecalls.size());
    for (const Function &ecall : ecalls)
        code.line("{{nsgx_bridge_{}, {:d}, {:d}}},", ecall.name, !ecall.is_public, ecall.is_switchless);
    code.add("}};");
}

/// One row for each OCALL, with 1 for each ECALL that it allows. Trailing zeros are left to the compiler.
void define_entry_table(Code &code, const Interface &interface) {
    code.blank();
    code.add("SGX_EXTERNC const struct nsgx_entries {");
    code.add("size_t nr_ocall;");
    if (interface.ocalls.empty()) {
        code.add("} g_dyn_entry_table = {0};");
        return;
    }
    code.line("uint8_t entry_table[{}][{}];", interface.ocalls.size(), interface.ecalls.size());
    code.line("}} g_dyn_entry_table = {{{}, {{", interface.ocalls.size());
    for (const Function &ocall : interface.ocalls) {
        std::set<std::string> remaining(ocall.allowed.begin(), ocall.allowed.end());
        std::vector<std::string> row;
        do
            row.push_back(std::to_string(remaining.erase(interface.ecalls[row.size()].name)));
        while (!remaining.empty());
        code.line("{{{}}}, /* {} */", join(row, ", "), ocall.name);
    }
    code.add("}};");
}

/// The result and errno lead the structure; nothing after them is read back.
std::string reply_size(const Marshalling &ms) {
    if (ms.function().propagates_errno)
        return format("offsetof({}, ocall_errno) + sizeof(int)", ms.type());
    return ms.has_result() ? "sizeof nsgx_ms." + ms.result_field() : "0";
}

/// A C expression for the call's nsgx_way.
std::string way_of(const Function &ocall) {
    const char *plain = ocall.is_switchless ? "NSGX_HOT" : "NSGX_ORDINARY";
    const char *best = ocall.does_not_wait ? "NSGX_POSTED" : "NSGX_HOT";
    if (!ocall.is_in_profile)
        return ocall.does_not_wait ? best : plain;
    return format("nsgx_hot_profiles_are_on() ? {} : {}", best,
                  ocall.does_not_wait && !ocall.is_tuned_by_profile ? best : plain);
}

void define_proxy(Code &code, const Marshalling &ms, size_t number, const std::string &signature,
                  PaddingClearer &padding) {
    const Function &ocall = ms.function();
    // An ordinary call names nothing that only our trusted runtime has, so it links with another's.
    const std::string way = way_of(ocall);
    const bool is_ordinary = way == "NSGX_ORDINARY";
    if (!ms.has_ms()) {
        code.line("{} {{", signature);
        code.add(is_ordinary ? format("return sgx_ocall({}, NULL);", number)
                             : format("return nsgx_make_bare_ocall({}, {});", way, number));
        code.add("}");
        return;
    }
    ms.begin_proxy(code, signature);
    for (const Variable &parameter : ocall.parameters) {
        if (parameter.is_value())
            padding.clear(parameter.type, "nsgx_ms." + ms.field(parameter));
    }
    code.line("nsgx_status = {}, {}, &nsgx_ms, sizeof nsgx_ms, {}, {});",
              is_ordinary ? "nsgx_make_ocall(sgx_ocall" : "nsgx_ocall_by(" + way, number, reply_size(ms),
              ms.buffer_arguments());
    ms.end_proxy(code);
}

/// The shortcut takes the real proxy, then the proxy's own parameters.
void define_shortcut(Code &code, const Marshalling &ms, const std::string &real) {
    const Function &ocall = ms.function();
    code.blank();
    code.line("SGX_EXTERNC {};",
              ms.proxy_signature(ocall.shortcut, format("__typeof__({}) *nsgx_real", real)));
    code.blank();
    code.line("{} {{", ms.proxy_signature());
    if (ocall.is_tuned_by_profile) {
        code.add("if (!nsgx_hot_profiles_are_on())");
        code.line("    return {}({});", real, ms.proxy_arguments());
    }
    code.line("return {}({});", ocall.shortcut, ms.proxy_arguments(real));
    code.add("}");
}

void define_ocall(Code &code, const Marshalling &ms, size_t number, PaddingClearer &padding) {
    const Function &ocall = ms.function();
    for (const Variable &parameter : ocall.parameters) {
        if (parameter.is_value())
            padding.prepare(parameter.type);
    }
    ms.define_type(code);
    code.blank();
    if (ocall.shortcut.empty())
        return define_proxy(code, ms, number, ms.proxy_signature(), padding);
    const std::string real = "nsgx_real_" + ocall.name;
    define_proxy(code, ms, number, "static " + ms.proxy_signature(real), padding);
    define_shortcut(code, ms, real);
}

void list_calls(Code &code, const Interface &interface) {
    code.blank();
    code.line(R"(__asm__(".pushsection {}, \"\", @progbits\n")", NSGX_CALL_LIST_SECTION);
    for (const auto *functions : {&interface.ecalls, &interface.ocalls})
        for (const Function &function : *functions)
            code.line(R"(        ".ascii \"{}{}{}\\n\"\n")",
                      function.side == Side::Trusted ? NSGX_CALL_LIST_ECALL : NSGX_CALL_LIST_OCALL,
                      function.is_switchless ? NSGX_CALL_LIST_HOT : NSGX_CALL_LIST_ORDINARY, function.name);
    code.add(R"(        ".popsection");)");
}

} // namespace

std::string emit_trusted_source(const Unit &unit) {
    const Interface &interface = unit.interface;
    Code code;
    PaddingClearer padding(code, unit.types);
    begin_source(code, unit, Side::Trusted);
    define_gates(code, unit, padding);
    if (!unit.compartment.empty())
        return code.text();
    for (const Function &ecall : interface.ecalls)
        define_bridge(code, Marshalling(unit, ecall), padding);
    define_ecall_table(code, interface.ecalls);
    define_entry_table(code, interface);
    for (size_t number = 0; number < interface.ocalls.size(); ++number)
        define_ocall(code, Marshalling(unit, interface.ocalls[number]), number, padding);
    list_calls(code, interface);
    return code.text();
}

} // namespace nsgx::edl
