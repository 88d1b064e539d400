//! Reports: how an enclave proves itself to another on the same machine, or to the monitor for a quote.

use nsgx_types::{Error, Report, Status, TargetInfo, Value};

// SAFETY: `Report` and `TargetInfo` are C's types, and each function touches only what it is given. The
// enclave's own report is written once and lasts as long as the enclave.
unsafe extern "C" {
    safe fn sgx_create_report(target: &TargetInfo, data: &[u8; 64], report: &mut Report) -> Status;
    safe fn sgx_verify_report(report: &Report) -> Status;
    safe fn sgx_self_target(target: &mut TargetInfo) -> Status;
    safe fn sgx_self_report() -> &'static Report;
}

/// A report of this enclave that `target` can verify. `data` is what the enclave vouches for, such as the
/// hash of a challenge and of a public key.
pub fn create(target: &TargetInfo, data: &[u8; 64]) -> Result<Report, Error> {
    let mut report = Report::BLANK;
    sgx_create_report(target, data, &mut report).into_result()?;
    Ok(report)
}

/// `MAC_MISMATCH` unless the report was made for this enclave, on this machine and at this level. Whether
/// to trust the enclave that it names is then up to the caller.
pub fn verify(report: &Report) -> Result<(), Error> {
    Ok(sgx_verify_report(report).into_result()?)
}

/// What another enclave needs to make a report for this one.
pub fn own_target() -> Result<TargetInfo, Error> {
    let mut target = TargetInfo::BLANK;
    sgx_self_target(&mut target).into_result()?;
    Ok(target)
}

/// This enclave's identity, in a report for no target.
pub fn own() -> &'static Report {
    sgx_self_report()
}
