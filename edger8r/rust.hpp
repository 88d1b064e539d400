// Bindings for the crates in rust/. The files only describe types and calls; macros of those crates expand
// them, and the C code of the other emitters still does the marshalling.
#pragma once

#include "edger8r/emit.hpp"

namespace nsgx::edl {

/// The interface as C sees it when Rust calls and serves it. Functions get names that cannot take the place
/// of the C library's, on which Rust's own rests, and their callees can fail the call.
Interface served_by_rust(Interface interface);

/// NAME_t.rs or NAME_u.rs, for an interface that has not been through served_by_rust. Throws at a
/// declaration that has no safe form in Rust.
std::string emit_rust(const Interface &interface, const TypeTable &types, Side side);

} // namespace nsgx::edl
