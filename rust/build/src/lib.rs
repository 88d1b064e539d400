//! Builds NestedSGX enclaves from `build.rs`.
//!
//! The enclave's crate calls [`enclave_bindings`], and the app's calls [`Enclave::build`], which compiles
//! that crate, links it with the SDK's libraries, signs it and embeds it in the app.
//!
//! The SDK is the folder in `SGX_SDK`; else the one whose `nsgx` is on `PATH`; else `build/sgxsdk` in the
//! checkout that this crate lies in.

mod cargo;
mod edge;
mod enclave;
mod error;
mod link;
mod sdk;
mod sign;
mod tool;

pub use enclave::Enclave;
pub use error::Error;

use edge::{Edge, Side};
use sdk::Sdk;
use std::path::{Path, PathBuf};

/// For an enclave's build script: writes what `nsgx_enclave::include_edl!` includes.
pub fn enclave_bindings(edl: impl AsRef<Path>) -> Result<(), Error> {
    Edge::generate(&Sdk::find()?, edl.as_ref(), Side::Enclave, &tool::variable("OUT_DIR")?).map(drop)
}

/// Lets this package's programs find the SDK's shared libraries without `LD_LIBRARY_PATH`.
///
/// [`Enclave::build`] does this too. Call it in a package that only verifies, or that gets its enclave
/// through a library crate: Cargo does not pass the setting on to dependent packages.
pub fn link_sdk() -> Result<(), Error> {
    Sdk::find()?.link()
}

/// The SDK's top folder, for a build script that has C to compile as well.
pub fn sdk_folder() -> Result<PathBuf, Error> {
    Ok(Sdk::find()?.folder().to_owned())
}
