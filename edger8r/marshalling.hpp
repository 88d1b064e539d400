// The C that both sides share: signatures, `ms` structures and descriptions of buffers (nsgx_edge.h).
#pragma once

#include "edger8r/emit.hpp"

namespace nsgx::edl {

constexpr std::string_view generated_notice = "/* Written by sgx_edger8r. Edit the EDL file instead. */\n";

/// Lines of C, indented by their braces.
class Code {
public:
    template <typename... Arguments>
    void line(fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
        add(format_arguments(pattern, fmt::make_format_args(arguments...)));
    }

    /// Adds one line as it is.
    void add(std::string_view line);
    void blank() { text_ += '\n'; }
    const std::string &text() const { return text_; }

private:
    std::string text_{generated_notice};
    size_t depth_ = 0;
};

/// "int *name", for a type's spelling.
std::string declare(const std::string &type, const std::string &name);

/// "[2][3]", from dimension number `first` on.
std::string dimensions(const Variable &variable, size_t first = 0);

/// The parameter list of the function that the user writes, in parentheses.
std::string parameter_list(const Function &function);

/// One function's marshalling structure, whose layout is Intel's: the result, errno, then each parameter,
/// with an ECALL's strings followed by their sizes. Generated functions call their instance `nsgx_ms`.
class Marshalling {
public:
    Marshalling(const Unit &unit, const Function &function);

    const Function &function() const { return function_; }
    bool has_ms() const {
        return has_result() || function_.propagates_errno || !function_.parameters.empty();
    }
    bool has_result() const { return !function_.result.is_void(); }
    size_t buffer_count() const;

    std::string type() const { return format("ms_{}_t", function_.name); }
    std::string field(const Variable &parameter) const { return "ms_" + parameter.name; }
    const std::string &result_field() const { return result_field_; }
    const std::string &enclave_parameter() const { return enclave_parameter_; }

    /// The declarator of the function that the caller's side gets; or of one like it, with another name and a
    /// parameter before the rest.
    std::string proxy_signature(const std::string &name = "", const std::string &first = "") const;

    /// An OCALL proxy's own parameters, to pass on.
    std::string proxy_arguments(const std::string &first = "") const;

    /// The call to the user's function; `access` reaches the structure, as in "nsgx_ms.". The bridge
    /// returns the variable `status`.
    std::string call(std::string_view access, std::string_view status = "nsgx_status") const;

    /// The last two arguments of the helpers that take buffers.
    std::string buffer_arguments() const;

    void define_type(Code &code) const;
    void declare_buffers(Code &code) const;
    void describe_buffers(Code &code) const;

    /// A proxy's start: its signature and variables, `nsgx_ms` filled in and the buffers described.
    void begin_proxy(Code &code, const std::string &signature) const;

    /// A proxy's end, once `nsgx_status` is set.
    void end_proxy(Code &code) const;

private:
    bool has_size_field(const Variable &parameter) const;
    std::string size_field(const Variable &parameter) const;

    const Unit &unit_;
    const Function &function_;
    std::string result_field_;
    std::string result_parameter_;
    std::string enclave_parameter_;
};

/// A .c file's includes, and the nsgx_describer_t of every structure that needs a deep copy.
void begin_source(Code &code, const Unit &unit, Side side);

} // namespace nsgx::edl
