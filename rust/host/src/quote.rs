//! Quotes: reports that the monitor has checked and signed, for a remote party.

use nsgx_types::{Error, Report, Status, TargetInfo, Value};
use std::ffi::c_void;
use std::ptr::null_mut;

/// NSGX_QUOTE_SIZE.
const QUOTE_SIZE: u32 = 7680;

unsafe extern "C" {
    fn nsgx_get_quote_target(target: &mut TargetInfo, key_hash: *mut u8) -> Status;
    fn nsgx_get_quote(
        report: &Report,
        platform_nonce: &[u8; 32],
        report_information: *mut c_void,
        quote: *mut u8,
        size: u32,
    ) -> Status;
}

/// The target for which an enclave must make a report that is to be quoted.
pub fn quote_target() -> Result<TargetInfo, Error> {
    let mut target = TargetInfo::BLANK;
    // SAFETY: `TargetInfo` is sgx_target_info_t, and the hash may be null.
    unsafe { nsgx_get_quote_target(&mut target, null_mut()) }.into_result()?;
    Ok(target)
}

/// Quotes a report. One for any other target than [`quote_target`] gives `MAC_MISMATCH`.
pub fn quote(report: &Report) -> Result<Vec<u8>, Error> {
    quote_with_nonce(report, &[0; 32])
}

/// As [`quote`], with new evidence of the platform over `nonce`, unless that is all zeros. Gives `BUSY`
/// more often than once in two seconds.
pub fn quote_with_nonce(report: &Report, nonce: &[u8; 32]) -> Result<Vec<u8>, Error> {
    let mut quote = vec![0; QUOTE_SIZE as usize];
    // SAFETY: `Report` is sgx_report_t, the buffer has that size, and the information may be null.
    unsafe { nsgx_get_quote(report, nonce, null_mut(), quote.as_mut_ptr(), QUOTE_SIZE) }.into_result()?;
    Ok(quote)
}
