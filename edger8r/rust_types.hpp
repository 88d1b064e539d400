// EDL types in Rust.
#pragma once

#include "edger8r/model.hpp"

#include <set>

namespace nsgx::edl {

/// Whether the declaration is in one of the SDK's own files, sgx_*.edl and nsgx_*.edl, which C libraries
/// serve. The interface's own file never is.
bool belongs_to_sdk(const Location &where, const Interface &interface);

/// The name, as a raw identifier if it is a keyword of Rust.
std::string rust_name(const std::string &name, const Location &where);

/// Spells types, and remembers which of the interface's definitions that took.
class RustTypes {
public:
    /// `crate` is the path under which the shared types are found.
    RustTypes(const Interface &interface, const TypeTable &table, std::string crate);

    /// A parameter or a result.
    std::string value(const Type &type, const Location &where);

    /// What lies in memory behind the type's stars, within `dimensions`. There, void and char are bytes.
    std::string element(const Type &type, const std::vector<uint64_t> &dimensions, const Location &where);

    /// The constants, and each definition that has been spelled.
    std::string definitions() const;

private:
    std::string base(const Type &type, const Location &where);
    std::string structure(const Definition &definition);
    std::string enumeration(const Definition &definition) const;
    int32_t value_of(const Enumerator &wanted, const Definition &definition) const;

    const Interface &interface_;
    const TypeTable &table_;
    std::string crate_;
    std::set<std::string> defined_;
    std::string definitions_;
};

} // namespace nsgx::edl
