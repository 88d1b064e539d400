// rust/types/src/edge/mod.rs describes the form in which a call is written here.
#include "edger8r/rust.hpp"
#include "edger8r/rust_types.hpp"

namespace nsgx::edl {
namespace {

std::string symbol(const Interface &interface, const std::string &function) {
    // The length keeps a_b.edl's c apart from a.edl's b_c, in an app that has both enclaves.
    const std::string stem = interface.identifier();
    return format("nsgx_rust_{}{}_{}", stem.size(), stem, function);
}

const char *direction(const Attributes &attributes) {
    if (attributes.in)
        return attributes.out ? "InOut" : "In";
    return "Out";
}

/// One function: its signature in Rust, and how that maps to the one in C.
class Call {
public:
    Call(const Function &function, RustTypes &types, const std::string &crate)
        : function_(function), types_(types), crate_(crate) {
        for (const Variable &parameter : function.parameters)
            derive_length(parameter);
        for (const Variable &parameter : function.parameters)
            add(parameter);
    }

    std::string text(const std::string &symbol) const {
        const std::string result =
            function_.result.is_void() ? "" : " -> " + types_.value(function_.result, function_.where);
        return format("    fn {}({}){} {{\n        \"{}\"({});\n{}{}    }}\n",
                      rust_name(function_.name, function_.where), join(in_rust_, ", "), result, symbol,
                      join(in_c_, ", "), lengths_, buffers_);
    }

private:
    /// A parameter that alone gives a buffer's length follows from the slice, and leaves the signature.
    void derive_length(const Variable &buffer) {
        const Attributes &is = buffer.attributes;
        const Length &length = is.count ? is.count : is.size;
        if ((is.count && is.size) || !length.is_name || !derived_.insert(length.text).second)
            return;
        const std::string name = spell(length);
        const Type &type = find_variable(function_.parameters, length.text)->type;
        lengths_ += format("        length {}: {} = {} {};\n", name, types_.value(type, length.where),
                           is.count ? "count_of" : "size_of", rust_name(buffer.name, buffer.where));
    }

    std::string spell(const Length &length) const {
        if (!length.is_name)
            return length.text + "_usize";
        const Variable *source = find_variable(function_.parameters, length.text);
        if (!source || source->type.kind != TypeKind::Integer)
            fail_at(length.where, "Rust bindings need a number or an integer parameter as a length, not '{}'",
                    length.text);
        return rust_name(length.text, length.where);
    }

    void add(const Variable &parameter) {
        const Attributes &is = parameter.attributes;
        const std::string name = rust_name(parameter.name, parameter.where);
        if (is.isptr || is.isary)
            fail_at(parameter.where, "Rust bindings cannot see the type '{}'; spell out the pointer",
                    parameter.type.name);
        if (parameter.is_copied()) {
            in_rust_.push_back(format("{}: &{}{}", name, is.out ? "mut " : "", add_buffer(parameter, name)));
            in_c_.push_back(format("{}: {}::edge::Address", name, crate_));
            return;
        }
        const std::string type = is.user_check ? format("{}::AppPointer<{}>", crate_, element(parameter))
                                               : types_.value(parameter.type, parameter.where);
        in_c_.push_back(format("{}: {}", name, type));
        if (!derived_.contains(parameter.name))
            in_rust_.push_back(in_c_.back());
    }

    /// Returns the type that the reference is to.
    std::string add_buffer(const Variable &parameter, const std::string &name) {
        const Attributes &is = parameter.attributes;
        if (is.wstring || (is.string && is.out))
            fail_at(parameter.where, "Rust bindings take a string only as [in, string]; give '{}' a length",
                    parameter.name);
        if (is.string) {
            buffers_ += format("        buffer {}: Text();\n", name);
            return "str";
        }
        std::string type = element(parameter);
        buffers_ += format("        buffer {}: {}({}, {});\n", name, direction(is),
                           is.count ? spell(is.count) : "1_usize",
                           is.size ? spell(is.size) : format("::core::mem::size_of::<{}>()", type));
        if (!is.has_length())
            return type;
        const Length &length = is.count ? is.count : is.size;
        const bool counts_elements = is.count ? !is.size : type == "u8";
        return counts_elements && !length.is_name ? format("[{}; {}]", type, spell(length))
                                                  : format("[{}]", type);
    }

    std::string element(const Variable &parameter) const {
        return types_.element(parameter.type, parameter.dimensions, parameter.where);
    }

    const Function &function_;
    RustTypes &types_;
    const std::string &crate_;
    std::set<std::string> derived_;
    std::vector<std::string> in_rust_;
    std::vector<std::string> in_c_;
    std::string lengths_;
    std::string buffers_;
};

} // namespace

Interface served_by_rust(Interface interface) {
    std::set<std::string> renamed;
    for (std::vector<Function> *functions : {&interface.ecalls, &interface.ocalls}) {
        for (Function &function : *functions) {
            for (std::string &name : function.allowed)
                name = renamed.contains(name) ? symbol(interface, name) : name;
            if (belongs_to_sdk(function.where, interface))
                continue;
            renamed.insert(function.name);
            function.name = symbol(interface, function.name);
            function.callee_sets_status = true;
        }
    }
    return interface;
}

std::string emit_rust(const Interface &interface, const TypeTable &types, Side side) {
    const std::string crate = side == Side::Trusted ? "::nsgx_enclave" : "::nsgx_host";
    RustTypes rust_types(interface, types, crate);
    const auto block = [&](const char *macro, const std::vector<Function> &functions) {
        std::string calls;
        for (const Function &function : functions) {
            if (!belongs_to_sdk(function.where, interface))
                calls += Call(function, rust_types, crate).text(symbol(interface, function.name));
        }
        return format("\n{}::{}! {{\n{}}}\n", crate, macro, calls);
    };
    const std::string ecalls = block("ecalls", interface.ecalls);
    const std::string ocalls = block("ocalls", interface.ocalls);
    return format("// Written by sgx_edger8r. Edit the EDL file instead.\n{}{}{}", rust_types.definitions(),
                  ecalls, ocalls);
}

} // namespace nsgx::edl
