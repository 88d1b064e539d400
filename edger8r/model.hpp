// What an EDL file declares.
#pragma once

#include "edger8r/location.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace nsgx::edl {

enum class Side {
    Trusted,
    Untrusted
};

enum class TypeKind {
    Void,
    Char,
    WideChar,
    Integer,
    Floating,
    LongDouble,
    Struct,
    Union,
    Enum,
    Foreign ///< a typedef name
};

struct Type {
    TypeKind kind = TypeKind::Void; ///< of what remains without the stars
    std::string name;               ///< the tag or typedef name, if any
    std::string spelling;           ///< in C, without a `const` on the value itself
    unsigned stars = 0;
    bool is_const = false;
    bool points_to_const = false;

    bool is_void() const { return kind == TypeKind::Void && stars == 0; }
    bool operator==(const Type &) const = default;
};

/// The value of `size=` or `count=`: a name, a number in C's spelling, or empty if not given.
struct Length {
    std::string text;
    bool is_name = false;
    Location where;

    explicit operator bool() const { return !text.empty(); }
    bool operator==(const Length &) const = default;
};

struct Attributes {
    bool in = false;
    bool out = false;
    bool user_check = false;
    bool string = false;
    bool wstring = false;
    bool isptr = false;
    bool isary = false;
    bool readonly = false;
    Length size;
    Length count;

    bool has_length() const { return size || count; }
    bool is_string() const { return string || wstring; }
    bool operator==(const Attributes &) const = default;
};

/// A parameter, or a member of a structure or union.
struct Variable {
    std::string name;
    Type type;
    std::vector<uint64_t> dimensions;
    Attributes attributes;
    Location where;

    bool is_array() const { return !dimensions.empty(); }
    bool is_value() const { return type.stars == 0 && !is_array() && !attributes.isptr && !attributes.isary; }
    bool is_copied() const { return attributes.in || attributes.out; }
    uint64_t element_count() const;
    bool operator==(const Variable &) const = default;
};

struct Enumerator {
    std::string name;
    std::string value; ///< may be empty

    bool operator==(const Enumerator &) const = default;
};

/// A structure, union or enumeration. Only an enumeration may lack a name.
struct Definition {
    TypeKind kind = TypeKind::Struct;
    std::string name;
    std::vector<Variable> members;
    std::vector<Enumerator> enumerators;
    Location where;

    bool operator==(const Definition &) const = default;
};

struct Function {
    Side side = Side::Trusted; ///< where it runs
    std::string name;
    Type result;
    std::vector<Variable> parameters;
    bool is_public = false;
    bool is_switchless = false;
    bool propagates_errno = false;
    bool is_dllimport = false;
    bool callee_sets_status = false; ///< through one more parameter, to make the call itself fail
    std::string convention;          ///< a macro of sgx_defs.h, or empty
    std::vector<std::string> allowed;
    std::string owner; ///< of a gate: its compartment, or empty for the core. `allowed` has its callers
    Location where;

    /// What lists of HotCalls add: see hot_list.hpp.
    bool is_in_profile = false; ///< hot while the user has profiles on
    bool does_not_wait = false;
    std::string shortcut;             ///< the enclave's function that stands in for the proxy
    bool is_tuned_by_profile = false; ///< those two hold only while profiles are on

    bool operator==(const Function &) const = default;
};

/// A compartment, or a region that some of them share.
struct Area {
    std::string name;
    bool is_region = false;
    uint64_t size = 0; ///< of the heap, or of the region
    uint64_t stack_size = 0;
    bool has_keys = false;
    std::vector<std::string> above;
    std::vector<std::string> readers;
    std::vector<std::string> writers;
    Location where;
};

struct Import {
    std::string path;
    std::vector<std::string> names; ///< empty for `*`
    Location where;
};

struct Includes {
    std::vector<std::string> common;
    std::vector<std::string> trusted;
    std::vector<std::string> untrusted;
};

/// One file, as written.
struct Module {
    Includes includes;
    std::vector<Import> imports;
    std::vector<Definition> definitions;
    std::vector<Function> functions;
    std::vector<Area> areas;
    std::vector<Function> gates;
    Location where;
};

/// A file together with all that it imports. A function's position is its call number.
struct Interface {
    std::string file_stem;
    Includes includes;
    std::vector<Definition> definitions;
    std::vector<Function> ecalls;
    std::vector<Function> ocalls;
    std::vector<Area> areas;
    std::vector<Function> gates;
    std::vector<std::string> sources; ///< every file that was read
    Location where;

    /// The file's stem as a C identifier.
    std::string identifier() const;
};

/// What the definitions of an interface mean together. It refers to the interface's own.
class TypeTable {
public:
    /// Throws if a name is defined twice, or a structure holds itself or nests too deeply.
    explicit TypeTable(const Interface &interface);

    /// Each definition after those that it needs.
    const std::vector<const Definition *> &in_order() const { return ordered_; }

    /// The structure that `type` names behind any stars, by tag or by typedef, if the EDL defines it.
    const Definition *structure(const Type &type) const;

    /// How many pointers a deep copy follows in one element of `type`, or in one member.
    uint64_t deep_pointers(const Type &type) const;
    uint64_t deep_pointers(const Variable &member) const;

private:
    struct Entry {
        const Definition *definition = nullptr;
        enum class State {
            Waiting,
            Placing,
            Placed
        } state = State::Waiting;
        uint64_t deep_pointers = 0;
        size_t nesting = 0;
    };

    void place(Entry &entry, size_t depth);

    std::map<std::string, Entry> entries_;
    std::vector<const Definition *> ordered_;
};

const Variable *find_variable(const std::vector<Variable> &variables, const std::string &name);

std::string join(const std::vector<std::string> &items, std::string_view separator);

/// "struct", "union" or "enum".
const char *keyword(TypeKind kind);

} // namespace nsgx::edl
