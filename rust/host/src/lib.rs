//! The app's side of a NestedSGX enclave: creating it, calling it and getting quotes.
//!
//! `nsgx-build` builds the enclave, and [`include_edl!`] brings in its image and its typed calls. An app
//! trusts an enclave as it does a library that it loads: by default the enclave can reach the app's memory.

mod bindings;
mod enclave;
mod quote;

pub use enclave::{Enclave, Mode};
pub use nsgx_types::{AppPointer, Error, Level, Report, Status, TargetInfo, Value};
pub use quote::{quote, quote_target, quote_with_nonce};

#[doc(hidden)]
pub mod edge {
    pub use crate::bindings::{explain, run_ocall};
    pub use nsgx_types::edge::*;
}
