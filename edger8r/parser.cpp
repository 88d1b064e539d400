#include "edger8r/parser.hpp"

#include "edger8r/limits.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace nsgx::edl {
namespace {

/// Whether `word` is in `list`, whose words have a space on both sides.
bool is_one_of(const std::string &word, std::string_view list) {
    return list.find(' ' + word + ' ') != std::string_view::npos;
}

constexpr uint64_t default_compartment_heap = 0x100000;
constexpr uint64_t default_compartment_stack = 0x40000;

constexpr std::string_view arithmetic_words = " char short int long signed unsigned float double ";
constexpr std::string_view sized_integers =
    " int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t size_t ";
constexpr std::string_view other_c_keywords =
    " auto break case const continue default do else enum extern for goto if inline register return sizeof"
    " static struct switch typedef union void volatile wchar_t while ";

bool is_reserved(const std::string &word) {
    return is_one_of(word, arithmetic_words) || is_one_of(word, sized_integers) ||
           is_one_of(word, other_c_keywords);
}

/// Each arithmetic type by its words in alphabetical order, less any `signed` or `unsigned`.
struct Arithmetic {
    std::string_view words;
    const char *spelling;
    TypeKind kind;
};

constexpr Arithmetic arithmetic_types[] = {
    {"char", "char", TypeKind::Char},
    {"", "int", TypeKind::Integer},
    {"int", "int", TypeKind::Integer},
    {"short", "short", TypeKind::Integer},
    {"int short", "short", TypeKind::Integer},
    {"long", "long", TypeKind::Integer},
    {"int long", "long", TypeKind::Integer},
    {"long long", "long long", TypeKind::Integer},
    {"int long long", "long long", TypeKind::Integer},
    {"float", "float", TypeKind::Floating},
    {"double", "double", TypeKind::Floating},
    {"double long", "long double", TypeKind::LongDouble},
};

constexpr std::pair<std::string_view, bool Attributes::*> flag_attributes[] = {
    {"in", &Attributes::in},
    {"out", &Attributes::out},
    {"user_check", &Attributes::user_check},
    {"string", &Attributes::string},
    {"wstring", &Attributes::wstring},
    {"isptr", &Attributes::isptr},
    {"isary", &Attributes::isary},
    {"readonly", &Attributes::readonly},
};

constexpr std::pair<std::string_view, const char *> conventions[] = {
    {"cdecl", "SGX_CDECL"}, {"stdcall", "SGX_STDCALL"}, {"fastcall", "SGX_FASTCALL"}};

/// Decimal, even after a leading zero as in Intel's tool, or hexadecimal; C's suffixes are ignored.
uint64_t value_of(const Token &number) {
    std::string_view digits = number.text;
    digits = digits.substr(0, digits.find_last_not_of("uUlL") + 1);
    const bool is_hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
    digits.remove_prefix(is_hexadecimal ? 2 : 0);
    int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, is_hexadecimal ? 16 : 10);
    if (error == std::errc::result_out_of_range)
        fail_at(number.where, "the number {} is too large", number.text);
    if (error != std::errc() || end != digits.end())
        fail_at(number.where, "'{}' is not a number", number.text);
    return value;
}

class Parser {
public:
    explicit Parser(const std::vector<Token> &tokens) : tokens_(tokens) {}

    Module file() {
        module_.where = peek().where;
        expect("enclave");
        expect("{");
        while (!accept("}"))
            top_level_item();
        accept(";");
        if (peek().kind != TokenKind::End)
            unexpected("the end of the file");
        return std::move(module_);
    }

private:
    const Token &peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

    bool at(std::string_view text, size_t ahead = 0) const {
        return peek(ahead).kind != TokenKind::String && peek(ahead).text == text;
    }

    bool accept(std::string_view text) {
        const bool found = at(text);
        next_ += found;
        return found;
    }

    [[noreturn]] void unexpected(std::string_view wanted) const {
        if (peek().kind == TokenKind::End)
            fail_at(peek().where, "expected {}, but the file ends", wanted);
        fail_at(peek().where, "expected {}, found '{}'", wanted, peek().text);
    }

    void expect(std::string_view text) {
        if (!accept(text))
            unexpected(format("'{}'", text));
    }

    const Token &take(TokenKind kind, std::string_view wanted) {
        if (peek().kind != kind)
            unexpected(wanted);
        if (peek().text.size() > max_token_size)
            fail_at(peek().where, "{} has more than {} bytes", wanted, max_token_size);
        return tokens_[next_++];
    }

    std::string name(std::string_view wanted) {
        if (is_reserved(peek().text))
            unexpected(wanted);
        return take(TokenKind::Word, wanted).text;
    }

    std::vector<std::string> names(std::string_view wanted) {
        std::vector<std::string> result;
        do
            result.push_back(name(wanted));
        while (accept(","));
        if (result.size() > max_list_length)
            fail_at(peek().where, "there are more than {} names in this list", max_list_length);
        return result;
    }

    std::vector<std::string> function_names() { return names("a function's name"); }

    /// A number, in as many parentheses as a macro gave it.
    uint64_t number(std::string_view wanted) {
        size_t parentheses = 0;
        while (accept("("))
            ++parentheses;
        const uint64_t value = value_of(take(TokenKind::Number, wanted));
        for (; parentheses > 0; --parentheses)
            expect(")");
        return value;
    }

    bool accept_include(std::vector<std::string> &includes) {
        if (!accept("include"))
            return false;
        includes.push_back(take(TokenKind::String, "a header's name in double quotes").text);
        accept(";");
        return true;
    }

    void top_level_item() {
        if (accept_include(module_.includes.common))
            return;
        if (accept("from"))
            import();
        else if (accept("trusted"))
            block(Side::Trusted, module_.includes.trusted);
        else if (accept("untrusted"))
            block(Side::Untrusted, module_.includes.untrusted);
        else if (at("struct") || at("union") || at("enum"))
            definition();
        else if (accept("compartment"))
            gates(area(false));
        else if (accept("core"))
            gates("");
        else if (accept("region"))
            area(true);
        else
            unexpected("'trusted', 'untrusted', 'include', 'from', 'struct', 'union', 'enum' or '}'");
        expect(";");
    }

    void import() {
        const Token &path = take(TokenKind::String, "an EDL file's name in double quotes");
        expect("import");
        module_.imports.push_back(
            {path.text, accept("*") ? std::vector<std::string>() : function_names(), path.where});
    }

    TypeKind tag_kind() {
        const std::string &word = tokens_[next_++].text;
        if (word == "enum")
            return TypeKind::Enum;
        return word == "union" ? TypeKind::Union : TypeKind::Struct;
    }

    void definition() {
        Definition result;
        result.kind = tag_kind();
        result.where = peek().where;
        if (result.kind != TypeKind::Enum || !at("{"))
            result.name = name("the type's name");
        expect("{");
        if (result.kind == TypeKind::Enum) {
            while (!at("}")) {
                result.enumerators.push_back(enumerator());
                if (!accept(","))
                    break;
            }
        } else {
            do {
                result.members.push_back(variable("the member's name"));
                expect(";");
            } while (!at("}"));
        }
        expect("}");
        module_.definitions.push_back(std::move(result));
    }

    Enumerator enumerator() {
        Enumerator result{name("an enumerator"), ""};
        if (accept("=")) {
            result.value = accept("-") ? "-" : "";
            result.value +=
                peek().kind == TokenKind::Word ? name("a value") : std::to_string(number("a value"));
        }
        return result;
    }

    void block(Side side, std::vector<std::string> &includes) {
        expect("{");
        while (!accept("}")) {
            if (!accept_include(includes))
                module_.functions.push_back(function(side));
        }
    }

    /// Returns its name.
    std::string area(bool is_region) {
        Area result;
        result.is_region = is_region;
        result.size = is_region ? 0 : default_compartment_heap;
        result.stack_size = is_region ? 0 : default_compartment_stack;
        result.where = peek().where;
        result.name = name(is_region ? "the region's name" : "the compartment's name");
        for (std::map<std::string, bool> given; peek().kind == TokenKind::Word;) {
            set_once(given[peek().text], peek());
            area_setting(result);
        }
        return module_.areas.emplace_back(std::move(result)).name;
    }

    void area_setting(Area &area) {
        const auto opens = [&](std::string_view word, bool is_for_regions) {
            const bool found = area.is_region == is_for_regions && accept(word);
            if (found)
                expect("(");
            return found;
        };
        if (!area.is_region && accept("keys")) {
            area.has_keys = true;
            return;
        }
        if (opens("heap", false) || opens("size", true))
            area.size = number("a size in bytes");
        else if (opens("stack", false))
            area.stack_size = number("a size in bytes");
        else if (opens("above", false))
            area.above = names("a compartment's name");
        else if (opens("read", true))
            area.readers = names("a compartment's name");
        else if (opens("write", true))
            area.writers = names("a compartment's name");
        else
            unexpected(area.is_region ? "'size', 'read', 'write' or ';'"
                                      : "'heap', 'stack', 'above', 'keys' or '{'");
        expect(")");
    }

    /// A gate is written like an OCALL, with `allow`, and marshalled like an ECALL.
    void gates(const std::string &owner) {
        expect("{");
        while (!accept("}")) {
            Function &gate = module_.gates.emplace_back(function(Side::Untrusted));
            gate.side = Side::Trusted;
            gate.owner = owner;
        }
    }

    Function function(Side side) {
        Function result;
        result.side = side;
        if (at("public") && side == Side::Untrusted)
            fail_at(peek().where, "only a trusted function can be 'public'");
        result.is_public = accept("public");
        if (side == Side::Untrusted && accept("["))
            function_attributes(result);
        result.result = type();
        if (at("["))
            fail_at(peek().where, "a function cannot return an array; use an [out] parameter");
        result.where = peek().where;
        result.name = name("the function's name");
        result.parameters = parameters();
        while (function_suffix(result)) {
        }
        expect(";");
        return result;
    }

    void function_attributes(Function &function) {
        do {
            const Token &word = take(TokenKind::Word, "an attribute");
            const auto *convention =
                std::ranges::find(conventions, word.text, [](auto &c) { return c.first; });
            if (word.text == "dllimport")
                set_once(function.is_dllimport, word);
            else if (convention == std::end(conventions))
                fail_at(word.where, "unknown function attribute '{}'", word.text);
            else if (!function.convention.empty())
                fail_at(word.where, "'{}' is a second calling convention", word.text);
            else
                function.convention = convention->second;
        } while (accept(","));
        expect("]");
    }

    bool function_suffix(Function &function) {
        const Token &word = peek();
        if (function.side == Side::Trusted && (at("allow") || at("propagate_errno")))
            fail_at(word.where, "'{}' is only for untrusted functions", word.text);
        if (accept("transition_using_threads")) {
            set_once(function.is_switchless, word);
        } else if (accept("propagate_errno")) {
            set_once(function.propagates_errno, word);
        } else if (function.allowed.empty() && accept("allow")) {
            expect("(");
            if (!at(")"))
                function.allowed = function_names();
            expect(")");
        } else {
            return false;
        }
        return true;
    }

    std::vector<Variable> parameters() {
        std::vector<Variable> result;
        expect("(");
        if (at("void") && at(")", 1))
            accept("void");
        if (accept(")"))
            return result;
        do {
            if (at("..."))
                fail_at(peek().where, "a variable number of arguments cannot cross the enclave's edge");
            result.push_back(variable("the parameter's name"));
        } while (accept(","));
        if (!accept(")"))
            unexpected("',' or ')'");
        return result;
    }

    Variable variable(std::string_view wanted) {
        Variable result;
        if (accept("["))
            result.attributes = attributes();
        result.type = type();
        // Intel's tool ignores these two hints before `const T *`, which says the same.
        if (result.type.points_to_const)
            result.attributes.isptr = result.attributes.readonly = false;
        result.where = peek().where;
        result.name = name(wanted);
        for (uint64_t elements = 1; accept("["); expect("]")) {
            const Location &where = peek().where;
            if (at("]"))
                fail_at(where, "array '{}' needs a size; or make it a pointer with 'count='", result.name);
            const uint64_t dimension = number("the array's size, as a number");
            if (dimension == 0)
                fail_at(where, "array '{}' has no elements", result.name);
            if (dimension > max_elements / elements)
                fail_at(where, "array '{}' has more than {} elements", result.name, max_elements);
            if (result.dimensions.size() == max_nesting)
                fail_at(where, "array '{}' has more than {} dimensions", result.name, max_nesting);
            elements *= dimension;
            result.dimensions.push_back(dimension);
        }
        return result;
    }

    static void set_once(bool &flag, const Token &word) {
        if (std::exchange(flag, true))
            fail_at(word.where, "'{}' is given twice", word.text);
    }

    Attributes attributes() {
        Attributes result;
        do {
            const Token &word = take(TokenKind::Word, "an attribute");
            const auto *flag = std::ranges::find(flag_attributes, word.text, [](auto &f) { return f.first; });
            if (flag != std::end(flag_attributes))
                set_once(result.*flag->second, word);
            else if (word.text == "size" || word.text == "count")
                length(word.text == "size" ? result.size : result.count, word);
            else if (word.text == "sizefunc")
                fail_at(word.where, "'sizefunc' is no longer part of EDL; pass the size and use 'size='");
            else
                fail_at(word.where, "unknown attribute '{}'", word.text);
        } while (accept(","));
        if (!accept("]"))
            unexpected("',' or ']'");
        return result;
    }

    void length(Length &result, const Token &word) {
        if (result)
            fail_at(word.where, "'{}' is given twice", word.text);
        expect("=");
        result.where = peek().where;
        result.is_name = peek().kind == TokenKind::Word;
        result.text =
            result.is_name ? name("a name or a number") : std::to_string(number("a name or a number"));
    }

    bool accept_const() {
        bool found = false;
        while (accept("const"))
            found = true;
        return found;
    }

    Type type() {
        const bool starts_const = accept_const();
        Type result = base_type();
        result.is_const = accept_const() || starts_const;
        while (accept("*")) {
            if (result.is_const && result.stars == 0)
                result.spelling.insert(0, "const ");
            else if (result.is_const)
                result.spelling += "const";
            result.spelling += result.spelling.ends_with('*') ? "*" : " *";
            ++result.stars;
            result.points_to_const = std::exchange(result.is_const, accept_const());
        }
        return result;
    }

    Type base_type() {
        const std::string &word = peek().text;
        if (peek().kind != TokenKind::Word)
            unexpected("a type");
        if (is_one_of(word, arithmetic_words))
            return arithmetic_type();
        if (at("struct") || at("union") || at("enum")) {
            const TypeKind kind = tag_kind();
            const std::string tag = name("the type's name");
            return {kind, tag, word + ' ' + tag};
        }
        if (accept("void"))
            return {TypeKind::Void, "", word};
        if (accept("wchar_t"))
            return {TypeKind::WideChar, "", word};
        if (is_one_of(word, sized_integers) && accept(word))
            return {TypeKind::Integer, "", word};
        return {TypeKind::Foreign, name("a type"), word};
    }

    Type arithmetic_type() {
        const Location &where = peek().where;
        std::string sign;
        std::vector<std::string> words;
        while (peek().kind == TokenKind::Word && is_one_of(peek().text, arithmetic_words)) {
            const std::string &word = tokens_[next_++].text;
            if (word.ends_with("signed") && sign.empty())
                sign = word + ' ';
            else
                words.push_back(word);
        }
        std::ranges::sort(words);
        const std::string key = join(words, " ");
        const auto *found = std::ranges::find(arithmetic_types, key, &Arithmetic::words);
        if (found == std::end(arithmetic_types) ||
            (!sign.empty() && found->kind != TypeKind::Char && found->kind != TypeKind::Integer))
            fail_at(where, "'{}{}' is not a type", sign, key);
        return {found->kind, "", sign + found->spelling};
    }

    const std::vector<Token> &tokens_;
    size_t next_ = 0;
    Module module_;
};

} // namespace

Module parse(const std::vector<Token> &tokens) {
    return Parser(tokens).file();
}

} // namespace nsgx::edl
