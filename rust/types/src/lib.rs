//! What an app and its enclave share. `nsgx-host` and `nsgx-enclave` export all of it again.

#[doc(hidden)]
pub mod edge;
mod error;
mod level;
mod report;
mod status;
mod value;

pub use error::Error;
pub use level::Level;
pub use report::{Report, TargetInfo};
pub use status::Status;
pub use value::{AppPointer, Value};
