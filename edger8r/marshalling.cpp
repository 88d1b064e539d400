#include "edger8r/marshalling.hpp"

#include "edger8r/lexer.hpp"

#include <algorithm>

namespace nsgx::edl {
namespace {

/// A name of our own, changed until no parameter has it.
std::string unused_name(const Function &function, std::string name) {
    while (find_variable(function.parameters, name))
        name += '_';
    return name;
}

/// An array's elements keep their `const`; a value's own is no part of a prototype.
std::string element_type(const Variable &parameter) {
    const Type &type = parameter.type;
    if (!type.is_const || !(parameter.is_array() || parameter.attributes.isary))
        return type.spelling;
    return type.stars == 0 ? "const " + type.spelling : type.spelling + "const";
}

std::string field_type(const Variable &parameter) {
    const std::string type = element_type(parameter);
    return parameter.is_array() || parameter.attributes.isary ? declare(type, "*") : type;
}

std::string list_parameters(const Function &function, std::vector<std::string> list,
                            bool has_status = false) {
    for (const Variable &parameter : function.parameters)
        list.push_back(declare(element_type(parameter), parameter.name) + dimensions(parameter));
    if (has_status)
        list.emplace_back("sgx_status_t *nsgx_status");
    return format("({})", list.empty() ? "void" : join(list, ", "));
}

std::string flags(const Attributes &attributes) {
    std::vector<std::string> names;
    if (attributes.in)
        names.emplace_back("NSGX_IN");
    if (attributes.out)
        names.emplace_back("NSGX_OUT");
    if (attributes.is_string())
        names.emplace_back("NSGX_STRING");
    return join(names, " | ");
}

std::string string_size(const Variable &parameter) {
    return format("nsgx_{}string_size({})", parameter.attributes.wstring ? "wide_" : "", parameter.name);
}

/// One call of nsgx_describe, as expressions in C.
struct Description {
    std::string buffer;
    std::string pointer;
    std::string count;
    std::string size; ///< empty for that of an element
    std::string flags;
    bool may_be_deep = true;
};

/// `prefix` reaches the variable's neighbours, where a name among them gives a length.
Description with_lengths(Description description, const Variable &variable,
                         const std::vector<Variable> &neighbours, std::string_view prefix) {
    const auto value = [&](const Length &length) {
        if (!length.is_name)
            return length.text;
        return format("(size_t){}{}", find_variable(neighbours, length.text) ? prefix : "", length.text);
    };
    const Attributes &attributes = variable.attributes;
    description.count = attributes.count ? value(attributes.count) : std::to_string(variable.element_count());
    description.size = value(attributes.size);
    return description;
}

void describe(Code &code, const TypeTable &types, const Variable &variable, const Description &description) {
    const Type &type = variable.type;
    const bool holds_pointers = type.stars > 1;
    const bool is_deep = description.may_be_deep && !holds_pointers && types.deep_pointers(type) > 0;
    const bool is_void = type.kind == TypeKind::Void && !holds_pointers;
    // A typedef may name void or an incomplete type, so only `count` may ask for its size.
    const bool is_opaque = type.kind == TypeKind::Foreign && !holds_pointers && !is_deep;
    const std::string element = is_void ? "1" : "sizeof *" + description.pointer;
    const std::string slot = variable.attributes.isptr ? format("NSGX_POINTER_SLOT({})", description.pointer)
                                                       : "&" + description.pointer;

    code.line("nsgx_describe({}, {}, {}, {}, {}, {});", description.buffer, slot, description.count,
              description.size.empty() ? element : description.size, is_opaque ? "1" : element,
              description.flags);
    if (is_deep)
        code.line("nsgx_describe_deep({}, nsgx_members_of_{}, {});", description.buffer, type.name,
                  types.deep_pointers(type));
}

std::string describer_signature(const Definition &structure) {
    return format("NSGX_INLINE void nsgx_members_of_{}(nsgx_buffer_t *nsgx_buffer, void *nsgx_element, "
                  "size_t nsgx_index)",
                  structure.name);
}

void define_describer(Code &code, const TypeTable &types, const Definition &structure, uint64_t total) {
    code.blank();
    code.line("{} {{", describer_signature(structure));
    code.line("struct {0} *nsgx_value = (struct {0} *)nsgx_element;", structure.name);
    uint64_t first = 0;
    for (const Variable &member : structure.members) {
        const uint64_t count = types.deep_pointers(member);
        if (count == 0)
            continue;
        if (count == total)
            code.add("(void)nsgx_index;");
        else if (first + count == total)
            code.add("} else {");
        else
            code.line("{}if (nsgx_index < {}) {{", first == 0 ? "" : "} else ", first + count);

        const std::string value = "nsgx_value->" + member.name;
        if (member.attributes.has_length()) {
            const Description description{"nsgx_buffer", value, "", "", "NSGX_IN"};
            describe(code, types, member,
                     with_lengths(description, member, structure.members, "nsgx_value->"));
        } else {
            code.line("nsgx_members_of_{0}(nsgx_buffer, (struct {0} *)&{1} + (nsgx_index - {2}) / {3}, "
                      "(nsgx_index - {2}) % {3});",
                      member.type.name, value, first, types.deep_pointers(member.type));
        }
        first += count;
        if (first == total && count != total)
            code.add("}");
    }
    code.add("}");
}

/// A project that has copies of Intel's headers, as version 2 of the Rust SGX SDK has, does not search ours.
void include_helpers(Code &code, const char *name, const std::string &sdk_headers) {
    if (!is_includable(sdk_headers))
        return code.line("#include \"{}\"", name);
    code.line("#if __has_include(\"{}\")", name);
    code.line("#include \"{}\"", name);
    code.add("#else");
    code.line("#include \"{}/{}\"", sdk_headers, name);
    code.add("#endif");
}

} // namespace

void Code::add(std::string_view line) {
    const bool is_directive = line.starts_with('#');
    if (line.starts_with('}'))
        --depth_;
    text_.append(is_directive ? 0 : 4 * depth_, ' ');
    text_ += line;
    text_ += '\n';
    if (line.ends_with('{'))
        ++depth_;
}

std::string declare(const std::string &type, const std::string &name) {
    return type.ends_with('*') ? type + name : type + ' ' + name;
}

std::string dimensions(const Variable &variable, size_t first) {
    std::string text;
    for (size_t index = first; index < variable.dimensions.size(); ++index)
        text += format("[{}]", variable.dimensions[index]);
    return text;
}

std::string parameter_list(const Function &function) {
    return list_parameters(function, {}, function.callee_sets_status);
}

Marshalling::Marshalling(const Unit &unit, const Function &function)
    : unit_(unit), function_(function), result_field_("ms_" + unused_name(function, "retval")),
      result_parameter_(unused_name(function, "retval")), enclave_parameter_(unused_name(function, "eid")) {}

size_t Marshalling::buffer_count() const {
    return std::ranges::count_if(function_.parameters, &Variable::is_copied);
}

bool Marshalling::has_size_field(const Variable &parameter) const {
    return function_.side == Side::Trusted && parameter.attributes.is_string();
}

std::string Marshalling::size_field(const Variable &parameter) const {
    return "ms_" + unused_name(function_, parameter.name + "_len");
}

std::string Marshalling::proxy_signature(const std::string &name, const std::string &first) const {
    const bool is_ecall = function_.side == Side::Trusted;
    std::vector<std::string> leading;
    if (!first.empty())
        leading.push_back(first);
    if (is_ecall)
        leading.push_back("sgx_enclave_id_t " + enclave_parameter_);
    if (has_result())
        leading.push_back(declare(function_.result.spelling, "*" + result_parameter_));
    return format("sgx_status_t {}{}{}", is_ecall ? unit_.proxy_prefix : "SGX_CDECL ",
                  name.empty() ? function_.name : name, list_parameters(function_, std::move(leading)));
}

std::string Marshalling::proxy_arguments(const std::string &first) const {
    std::vector<std::string> arguments;
    if (!first.empty())
        arguments.push_back(first);
    if (has_result())
        arguments.push_back(result_parameter_);
    for (const Variable &parameter : function_.parameters)
        arguments.push_back(parameter.name);
    return join(arguments, ", ");
}

std::string Marshalling::call(std::string_view access, std::string_view status) const {
    std::vector<std::string> arguments;
    for (const Variable &parameter : function_.parameters) {
        const std::string value = format("{}{}", access, field(parameter));
        if (parameter.attributes.isary)
            arguments.push_back(format("{0} ? *{0} : NULL", value));
        else if (parameter.dimensions.size() > 1)
            arguments.push_back(
                format("({} (*){}){}", element_type(parameter), dimensions(parameter, 1), value));
        else
            arguments.push_back(value);
    }
    if (function_.callee_sets_status)
        arguments.push_back("&" + std::string(status));
    const std::string target = has_result() ? format("{}{} = ", access, result_field_) : "";
    return format("{}{}({});", target, function_.name, join(arguments, ", "));
}

std::string Marshalling::buffer_arguments() const {
    return buffer_count() == 0 ? "NULL, 0" : format("nsgx_buffers, {}", buffer_count());
}

void Marshalling::define_type(Code &code) const {
    if (!has_ms())
        return;
    code.blank();
    code.line("typedef struct {} {{", type());
    if (has_result())
        code.line("{};", declare(function_.result.spelling, result_field_));
    if (function_.propagates_errno)
        code.add("int ocall_errno;");
    for (const Variable &parameter : function_.parameters) {
        code.line("{};", declare(field_type(parameter), field(parameter)));
        if (has_size_field(parameter))
            code.line("size_t {};", size_field(parameter));
    }
    code.line("}} {};", type());
}

void Marshalling::declare_buffers(Code &code) const {
    if (buffer_count() > 0)
        code.line("nsgx_buffer_t nsgx_buffers[{}];", buffer_count());
}

void Marshalling::describe_buffers(Code &code) const {
    size_t index = 0;
    for (const Variable &parameter : function_.parameters) {
        if (!parameter.is_copied())
            continue;
        Description description{format("&nsgx_buffers[{}]", index++), "nsgx_ms." + field(parameter), "", "",
                                flags(parameter.attributes),          parameter.attributes.in};
        description = with_lengths(description, parameter, function_.parameters, "nsgx_ms.ms_");
        if (parameter.attributes.is_string())
            description.size =
                has_size_field(parameter) ? "nsgx_ms." + size_field(parameter) : string_size(parameter);
        describe(code, unit_.types, parameter, description);
    }
}

void Marshalling::begin_proxy(Code &code, const std::string &signature) const {
    code.line("{} {{", signature);
    code.line("{} nsgx_ms;", type());
    declare_buffers(code);
    code.add("sgx_status_t nsgx_status;");
    code.blank();
    code.add("__builtin_memset(&nsgx_ms, 0, sizeof nsgx_ms);");
    for (const Variable &parameter : function_.parameters) {
        const std::string target = "nsgx_ms." + field(parameter);
        // The type is not spelled out because a parameter may hide its name.
        const bool needs_cast = parameter.dimensions.size() > 1 || parameter.attributes.isary;
        code.line("{} = {}{};", target, needs_cast ? format("(__typeof__({}))", target) : "", parameter.name);
        if (has_size_field(parameter))
            code.line("nsgx_ms.{} = {};", size_field(parameter), string_size(parameter));
    }
    describe_buffers(code);
}

void Marshalling::end_proxy(Code &code) const {
    if (has_result()) {
        code.line("if (nsgx_status == SGX_SUCCESS && {})", result_parameter_);
        code.line("    *{} = nsgx_ms.{};", result_parameter_, result_field_);
    }
    if (function_.propagates_errno) {
        code.add("if (nsgx_status == SGX_SUCCESS)");
        code.add("    errno = nsgx_ms.ocall_errno;");
    }
    code.add("return nsgx_status;");
    code.add("}");
}

void begin_source(Code &code, const Unit &unit, Side side) {
    // The helpers come first, out of reach of the user's macros.
    include_helpers(code, side == Side::Trusted ? "nsgx_edge_trusted.h" : "nsgx_edge_untrusted.h",
                    unit.sdk_headers);
    if (side == Side::Trusted && !unit.interface.areas.empty())
        include_helpers(code, "nsgx_edge_gates.h", unit.sdk_headers);
    code.blank();
    code.line("#include \"{}_{}.h\"", unit.interface.file_stem, side == Side::Trusted ? 't' : 'u');
    code.blank();
    code.add("/* Parameters keep their names from the EDL, even where a type has the same. */");
    code.add("#pragma GCC diagnostic ignored \"-Wshadow\"");

    const TypeTable &types = unit.types;
    std::vector<std::pair<const Definition *, uint64_t>> deep;
    for (const Definition *definition : types.in_order()) {
        if (const uint64_t count = types.deep_pointers(Type{definition->kind, definition->name, ""}))
            deep.emplace_back(definition, count);
    }
    if (!deep.empty())
        code.blank();
    for (const auto &[structure, count] : deep)
        code.line("{};", describer_signature(*structure));
    for (const auto &[structure, count] : deep)
        define_describer(code, types, *structure, count);
}

} // namespace nsgx::edl
