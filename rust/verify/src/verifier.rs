use crate::claims::{self, Accepted, Refusal};
use crate::{Policy, ffi};
use std::ffi::c_void;
use std::time::{SystemTime, UNIX_EPOCH};

/// Judges evidence. It remembers the platforms that it has checked, which makes their next quotes cheap, so
/// keep one and share it among threads and policies.
#[derive(Debug)]
pub struct Verifier {
    /// Null if there was no memory for it, which the library takes for no cache.
    cache: *mut c_void,
}

// SAFETY: the library locks the cache, and lets any thread use or free it.
unsafe impl Send for Verifier {}
// SAFETY: as for Send.
unsafe impl Sync for Verifier {}

impl Default for Verifier {
    fn default() -> Self {
        // SAFETY: it has no precondition.
        Self { cache: unsafe { ffi::nsgx_evidence_cache_create() } }
    }
}

impl Drop for Verifier {
    fn drop(&mut self) {
        // SAFETY: the cache is this value's own, or null.
        unsafe { ffi::nsgx_evidence_cache_free(self.cache) }
    }
}

impl Verifier {
    /// One that remembers nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Judges a quote. Certificates must be valid at `time`.
    pub fn quote(&self, policy: &Policy, quote: &[u8], time: SystemTime) -> Result<Accepted, Refusal> {
        self.judge(ffi::nsgx_verify_quote_ex, policy, quote, time)
    }

    /// Judges an attested TLS certificate in DER: its quote, and that the quote names its key.
    pub fn tls_certificate(
        &self,
        policy: &Policy,
        der: &[u8],
        time: SystemTime,
    ) -> Result<Accepted, Refusal> {
        self.judge(ffi::nsgx_verify_tls_certificate_ex, policy, der, time)
    }

    /// Judges a bare SNP report, or one in Azure's wrapping. The policy's rules for enclaves do not apply.
    pub fn snp_report(&self, policy: &Policy, report: &[u8], time: SystemTime) -> Result<Accepted, Refusal> {
        self.judge(verify_snp_report, policy, report, time)
    }

    fn judge(
        &self,
        verify: ffi::Verify,
        policy: &Policy,
        evidence: &[u8],
        time: SystemTime,
    ) -> Result<Accepted, Refusal> {
        let time =
            time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs().try_into().unwrap_or(i64::MAX));
        // SAFETY: both results are numbers and null pointers, for which zeros are valid. The policy's
        // pointers are valid during the call, and the evidence has that size and outlives the conversion.
        unsafe {
            let (mut outcome, mut tpm) = std::mem::zeroed();
            policy.in_c(|policy, tpms| {
                verify(
                    policy,
                    tpms,
                    self.cache,
                    evidence.as_ptr(),
                    evidence.len(),
                    time,
                    &mut outcome,
                    &mut tpm,
                )
            });
            claims::from_c(&outcome, &tpm)
        }
    }
}

/// nsgx_verify_snp_report, in the form of the other two.
///
/// # Safety
///
/// As for that function.
unsafe extern "C" fn verify_snp_report(
    policy: &ffi::Policy,
    _: &ffi::TpmPolicy,
    cache: *mut c_void,
    report: *const u8,
    size: usize,
    time: i64,
    outcome: &mut ffi::Outcome,
    _: &mut ffi::TpmClaims,
) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { ffi::nsgx_verify_snp_report(policy, cache, report, size, time, outcome) }
}
