#include "edger8r/rust_types.hpp"

#include "edger8r/lexer.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace nsgx::edl {
namespace {

/// By C's spelling, less any `const`, `signed` or `unsigned`.
const std::map<std::string_view, std::string_view> primitives = {
    {"char", "i8"},       {"short", "i16"},    {"int", "i32"},        {"long", "i64"},
    {"long long", "i64"}, {"int8_t", "i8"},    {"int16_t", "i16"},    {"int32_t", "i32"},
    {"int64_t", "i64"},   {"uint8_t", "u8"},   {"uint16_t", "u16"},   {"uint32_t", "u32"},
    {"uint64_t", "u64"},  {"size_t", "usize"}, {"intptr_t", "isize"}, {"uintptr_t", "usize"},
    {"wchar_t", "i32"},   {"float", "f32"},    {"double", "f64"},     {"bool", "bool"},
};

const std::map<std::string_view, std::string_view> sdk_types = {
    {"sgx_status_t", "Status"}, {"sgx_report_t", "Report"}, {"sgx_target_info_t", "TargetInfo"}};

/// What the bindings themselves name. A definition would hide it.
constexpr std::string_view taken_names[] = {"Callee", "Ecalls", "Enclave", "Ocalls", "str"};

/// Those of Rust that C does not have too, each between spaces.
constexpr std::string_view keywords =
    " abstract as async await become box dyn false final fn gen impl in let loop macro match mod move mut"
    " override priv pub ref trait true try type typeof unsafe unsized use virtual where yield ";

bool remove_prefix(std::string_view &text, std::string_view prefix) {
    const bool is_there = text.starts_with(prefix);
    text.remove_prefix(is_there ? prefix.size() : 0);
    return is_there;
}

/// Empty for any other type.
std::string primitive(const Type &type) {
    std::string_view words = type.spelling;
    words = words.substr(0, words.find(" *"));
    remove_prefix(words, "const ");
    const bool is_unsigned = remove_prefix(words, "unsigned ");
    remove_prefix(words, "signed ");
    const auto found = primitives.find(words);
    if (found == primitives.end())
        return "";
    return is_unsigned ? format("u{}", found->second.substr(1)) : std::string(found->second);
}

bool is_taken(std::string_view name) {
    return std::ranges::count(taken_names, name) > 0 || primitives.contains(name) ||
           sdk_types.contains(name) ||
           std::ranges::any_of(primitives, [&](const auto &entry) { return entry.second == name; });
}

} // namespace

bool belongs_to_sdk(const Location &where, const Interface &interface) {
    const std::string name = std::filesystem::path(*where.file).stem();
    return name != interface.file_stem && (name.starts_with("sgx_") || name.starts_with("nsgx_"));
}

std::string rust_name(const std::string &name, const Location &where) {
    if (name == "_" || name == "crate" || name == "self" || name == "Self" || name == "super")
        fail_at(where, "'{}' cannot be a name in Rust", name);
    return keywords.find(' ' + name + ' ') == std::string_view::npos ? name : "r#" + name;
}

RustTypes::RustTypes(const Interface &interface, const TypeTable &table, std::string crate)
    : interface_(interface), table_(table), crate_(std::move(crate)) {}

std::string RustTypes::value(const Type &type, const Location &where) {
    if (type.stars > 0)
        fail_at(where, "Rust bindings return no pointers; use an [out] buffer or an integer");
    return base(type, where);
}

std::string RustTypes::element(const Type &type, const std::vector<uint64_t> &dimensions,
                               const Location &where) {
    if (type.stars > (dimensions.empty() ? 1 : 0))
        fail_at(where, "Rust bindings take no pointers to pointers");
    const bool is_plain_char =
        type.kind == TypeKind::Char && type.spelling.find("signed") == std::string::npos;
    std::string text = type.kind == TypeKind::Void || is_plain_char ? "u8" : base(type, where);
    for (auto dimension = dimensions.rbegin(); dimension != dimensions.rend(); ++dimension)
        text = format("[{}; {}]", text, *dimension);
    return text;
}

std::string RustTypes::base(const Type &type, const Location &where) {
    const auto &all = table_.in_order();
    const auto found = std::ranges::find(all, type.name, &Definition::name);
    if (type.name.empty() || found == all.end()) {
        if (std::string name = primitive(type); !name.empty())
            return name;
        if (const auto known = sdk_types.find(type.name); known != sdk_types.end())
            return format("{}::{}", crate_, known->second);
        if (type.name.empty())
            fail_at(where, "Rust has no long double");
        fail_at(where, "Rust bindings cannot see the type '{}'; define it in the EDL file", type.name);
    }
    const Definition &definition = **found;
    if (definition.kind == TypeKind::Union)
        fail_at(where, "Rust bindings take no unions, since nothing tells which member of '{}' is valid",
                type.name);
    if (is_taken(definition.name))
        fail_at(definition.where, "Rust bindings need the name '{}' themselves", definition.name);
    if (defined_.insert(definition.name).second) {
        const std::string text =
            definition.kind == TypeKind::Enum ? enumeration(definition) : structure(definition);
        definitions_ += text;
    }
    return rust_name(definition.name, definition.where);
}

std::string RustTypes::structure(const Definition &definition) {
    std::string members;
    for (const Variable &member : definition.members) {
        if (member.type.stars > 0)
            fail_at(member.where, "Rust bindings take no pointers in structures; make '{}' a parameter",
                    member.name);
        members += format("    {}: {},\n", rust_name(member.name, member.where),
                          element(member.type, member.dimensions, member.where));
    }
    return format("\n{}::edge::structure!({} {{\n{}}});\n", crate_,
                  rust_name(definition.name, definition.where), members);
}

std::string RustTypes::enumeration(const Definition &definition) const {
    if (definition.enumerators.empty())
        fail_at(definition.where, "'{}' has no values", definition.name);
    std::map<int32_t, std::string> names;
    std::string variants;
    for (const Enumerator &enumerator : definition.enumerators) {
        const int32_t value = value_of(enumerator, definition);
        if (const auto [first, is_new] = names.emplace(value, enumerator.name); !is_new)
            fail_at(definition.where, "'{}' equals '{}', which a Rust enumeration does not allow",
                    enumerator.name, first->second);
        variants += format("    {} = {},\n", rust_name(enumerator.name, definition.where), value);
    }
    return format("\n{}::edge::enumeration!({} {{\n{}}});\n", crate_,
                  rust_name(definition.name, definition.where), variants);
}

int32_t RustTypes::value_of(const Enumerator &wanted, const Definition &definition) const {
    int64_t value = -1;
    for (const Enumerator *enumerator = definition.enumerators.data(); enumerator <= &wanted; ++enumerator) {
        const std::string &text = enumerator->value;
        if (!text.empty() && !is_digit(text[text.front() == '-' ? 1 : 0]))
            fail_at(definition.where, "Rust bindings need a number, not '{}', as the value of '{}'", text,
                    enumerator->name);
        value = text.empty() ? value + 1 : std::stoll(text);
        if (!std::in_range<int32_t>(value))
            fail_at(definition.where, "the value of '{}' does not fit an int", enumerator->name);
    }
    return static_cast<int32_t>(value);
}

std::string RustTypes::definitions() const {
    std::string text = definitions_;
    for (const Definition &definition : interface_.definitions) {
        if (!definition.name.empty() || belongs_to_sdk(definition.where, interface_))
            continue;
        for (const Enumerator &enumerator : definition.enumerators)
            text += format(
                "\n#[allow(dead_code, missing_docs, non_upper_case_globals)]\npub const {}: i32 = {};\n",
                rust_name(enumerator.name, definition.where), value_of(enumerator, definition));
    }
    return text;
}

} // namespace nsgx::edl
