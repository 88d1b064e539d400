//! What verifying gives.

use crate::ffi::{self, Tcb};
use crate::policy::{Pcrs, Product, pcrs_from_c};
use nsgx_types::Level;
use std::ffi::CStr;
use std::fmt;

/// What vouches for accepted claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// AMD's hardware.
    Verified = 1,
    /// Nothing: the chain ends in one of the policy's `test_roots`.
    TestRoot,
    /// Nothing: the policy has `allow_simulated`.
    Simulated,
    /// A TPM, for how the machine booted. Whoever hosts the machine is not kept out.
    Tpm,
}

/// Evidence that the policy accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Accepted {
    /// What vouches for the rest.
    pub verdict: Verdict,
    /// Not in a bare SNP report.
    pub enclave: Option<EnclaveClaims>,
    /// Only under an SEV-SNP root.
    pub guest: Option<GuestClaims>,
    /// Only under a TPM.
    pub tpm: Option<TpmClaims>,
}

/// The enclave, under the names of `nsgx_enclave_claims_t`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct EnclaveClaims {
    pub level: Level,
    pub debug: bool,
    pub mrenclave: [u8; 32],
    pub mrsigner: [u8; 32],
    pub product_id: u16,
    pub svn: u16,
    pub attributes: u64,
    pub xfrm: u64,
    pub config_id: [u8; 64],
    pub config_svn: u16,
    pub report_data: [u8; 64],
    pub monitor_svn: u16,
    pub platform_nonce: [u8; 32],
}

/// The SEV-SNP guest and its platform, under the names of `nsgx_guest_claims_t`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct GuestClaims {
    pub vmpl: u32,
    pub guest_svn: u32,
    pub policy: u64,
    pub platform_info: u64,
    pub product: Option<Product>,
    pub reported_tcb: Tcb,
    pub measurement: [u8; 48],
    pub host_data: [u8; 32],
    pub report_data: [u8; 64],
    pub chip_id: [u8; 64],
    /// The cloud provider, if a VLEK signed.
    pub provider: Option<String>,
    /// JSON, from a report in Azure's wrapping. Otherwise empty.
    pub azure_runtime_data: Vec<u8>,
}

/// The machine that a TPM describes, under the names of `nsgx_tpm_claims_t`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct TpmClaims {
    pub key_hash: [u8; 32],
    pub pcrs: Pcrs,
    pub reset_count: u32,
    pub firmware_version: u64,
}

/// A check that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Its stable name, such as `report-data`.
    pub check: String,
    /// The cause, for a person.
    pub detail: String,
}

/// Evidence that the policy does not accept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Every check that failed, the weightiest first.
    pub failures: Vec<Failure>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the evidence is refused")?;
        self.failures.iter().try_for_each(|failure| write!(out, "; {}: {}", failure.check, failure.detail))
    }
}

impl std::error::Error for Refusal {}

fn refusal(outcome: &ffi::Outcome) -> Refusal {
    let failed = (0..).zip(&outcome.findings).filter(|(_, finding)| finding.outcome == ffi::FAILED);
    let failures = failed.map(|(check, finding)| Failure {
        // SAFETY: each check has a name, which is a constant string.
        check: unsafe { CStr::from_ptr(ffi::nsgx_check_name(check)) }.to_string_lossy().into_owned(),
        detail: ffi::text(&finding.detail),
    });
    Refusal { failures: failures.collect() }
}

/// # Safety
///
/// The library filled `outcome`, and the evidence, into which it may point, is still there.
pub(crate) unsafe fn from_c(outcome: &ffi::Outcome, tpm: &ffi::TpmClaims) -> Result<Accepted, Refusal> {
    let verdict = [Verdict::Verified, Verdict::TestRoot, Verdict::Simulated, Verdict::Tpm]
        .into_iter()
        .find(|verdict| *verdict as u32 == outcome.verdict)
        .ok_or_else(|| refusal(outcome))?;
    let ffi::Claims { has_guest, guest, has_enclave, enclave } = outcome.claims;
    Ok(Accepted {
        verdict,
        enclave: (has_enclave != 0).then(|| EnclaveClaims {
            level: Level::from_number(enclave.level),
            debug: enclave.debug != 0,
            mrenclave: enclave.mrenclave,
            mrsigner: enclave.mrsigner,
            product_id: enclave.product_id,
            svn: enclave.svn,
            attributes: enclave.attributes,
            xfrm: enclave.xfrm,
            config_id: enclave.config_id,
            config_svn: enclave.config_svn,
            report_data: enclave.report_data,
            monitor_svn: enclave.monitor_svn,
            platform_nonce: enclave.platform_nonce,
        }),
        guest: (has_guest != 0).then(|| GuestClaims {
            vmpl: guest.vmpl,
            guest_svn: guest.guest_svn,
            policy: guest.policy,
            platform_info: guest.platform_info,
            product: Product::from_number(guest.product),
            reported_tcb: guest.reported_tcb,
            measurement: guest.measurement,
            host_data: guest.host_data,
            report_data: guest.report_data,
            chip_id: guest.chip_id,
            provider: (guest.signed_by_vlek != 0).then(|| ffi::text(&guest.provider)),
            // SAFETY: the caller's promise.
            azure_runtime_data: unsafe {
                ffi::list(guest.azure_runtime_data.data, guest.azure_runtime_data.size)
            }
            .to_vec(),
        }),
        tpm: (tpm.has_tpm != 0).then(|| TpmClaims {
            key_hash: tpm.key_hash,
            pcrs: pcrs_from_c(&tpm.pcrs),
            reset_count: tpm.reset_count,
            firmware_version: tpm.firmware_version,
        }),
    })
}
