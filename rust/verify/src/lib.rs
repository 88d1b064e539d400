//! Verifies NestedSGX quotes, attested TLS certificates and SEV-SNP reports, with libnsgx_verify.
//!
//! Verifying reads no file, clock or network. Claims are released only with an acceptance, and only
//! [`Verdict::Verified`] means that AMD's hardware vouches for them.

mod claims;
mod ffi;
#[cfg(test)]
mod layout_tests;
mod policy;
mod verifier;

pub use claims::{Accepted, EnclaveClaims, Failure, GuestClaims, Refusal, TpmClaims, Verdict};
pub use ffi::Tcb;
pub use nsgx_types::Level;
pub use policy::{EnclaveRule, GuestRule, Pcrs, Policy, PolicyError, Product, TpmRule};
pub use verifier::Verifier;
