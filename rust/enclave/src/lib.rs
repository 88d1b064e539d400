//! What Rust code in a NestedSGX enclave uses beside `std`.
//!
//! An enclave is an ordinary library crate. [`include_edl!`] gives it a trait with its ECALLs, and the
//! app's build script links and signs it. Outside an enclave the crate still compiles, and its unit tests
//! run, as long as they call nothing in here.

pub mod app_memory;
mod bindings;
pub mod random;
pub mod report;
pub mod sealing;

pub use bindings::EcallResult;
pub use nsgx_types::{AppPointer, Error, Report, Status, TargetInfo, Value};

#[doc(hidden)]
pub mod edge {
    pub use crate::bindings::run_ecall;
    pub use nsgx_types::edge::*;
}
