// NAME_u.c: a bridge for each OCALL, their table, and a proxy for each ECALL.
#include "edger8r/marshalling.hpp"

namespace nsgx::edl {
namespace {

void define_bridge(Code &code, const Marshalling &ms) {
    const Function &ocall = ms.function();
    ms.define_type(code);
    code.blank();
    code.line("static sgx_status_t nsgx_bridge_{}(void *nsgx_shared) {{", ocall.name);
    code.add("sgx_status_t nsgx_status = SGX_SUCCESS;");
    if (ms.has_ms()) {
        code.line("{0} *nsgx_ms = ({0} *)nsgx_shared;", ms.type());
    } else {
        code.add("if (nsgx_shared)");
        code.add("    return SGX_ERROR_INVALID_PARAMETER;");
    }
    code.add(ms.call("nsgx_ms->"));
    if (ocall.propagates_errno)
        code.add("nsgx_ms->ocall_errno = errno;");
    code.add("return nsgx_status;");
    code.add("}");
}

void define_table(Code &code, const std::vector<Function> &ocalls, const std::string &table) {
    code.blank();
    code.add("static const struct {");
    code.add("size_t nr_ocall;");
    code.line("sgx_status_t (*table[{}])(void *);", std::max<size_t>(ocalls.size(), 1));
    code.line("}} {} = {{{}, {{", table, ocalls.size());
    for (const Function &ocall : ocalls)
        code.line("nsgx_bridge_{},", ocall.name);
    if (ocalls.empty())
        code.add("NULL,");
    code.add("}};");
}

void define_proxy(Code &code, const Marshalling &ms, size_t number, const std::string &table) {
    ms.define_type(code);
    code.blank();
    if (!ms.has_ms()) {
        code.line("{} {{", ms.proxy_signature());
        code.line("return sgx_ecall{}({}, {}, &{}, NULL);", ms.function().is_switchless ? "_switchless" : "",
                  ms.enclave_parameter(), number, table);
        code.add("}");
        return;
    }
    ms.begin_proxy(code, ms.proxy_signature());
    code.line("nsgx_status = nsgx_make_ecall({}, {}, &{}, &nsgx_ms, sizeof nsgx_ms, {});",
              ms.enclave_parameter(), number, table, ms.buffer_arguments());
    ms.end_proxy(code);
}

} // namespace

std::string emit_untrusted_source(const Unit &unit) {
    const Interface &interface = unit.interface;
    const std::string table = "ocall_table_" + interface.identifier();
    Code code;
    begin_source(code, unit, Side::Untrusted);
    for (const Function &ocall : interface.ocalls)
        define_bridge(code, Marshalling(unit, ocall));
    define_table(code, interface.ocalls, table);
    for (size_t number = 0; number < interface.ecalls.size(); ++number)
        define_proxy(code, Marshalling(unit, interface.ecalls[number]), number, table);
    return code.text();
}

} // namespace nsgx::edl
