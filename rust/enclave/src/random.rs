//! Random numbers from the processor, fit for keys.

use nsgx_types::{Error, Status};

unsafe extern "C" {
    fn sgx_read_rand(buffer: *mut u8, size: usize) -> Status;
}

/// Fills the buffer.
pub fn fill(buffer: &mut [u8]) -> Result<(), Error> {
    if !buffer.is_empty() {
        // SAFETY: the buffer has that size.
        unsafe { sgx_read_rand(buffer.as_mut_ptr(), buffer.len()) }.into_result()?;
    }
    Ok(())
}

/// That many bytes.
pub fn bytes<const COUNT: usize>() -> Result<[u8; COUNT], Error> {
    let mut bytes = [0; COUNT];
    fill(&mut bytes)?;
    Ok(bytes)
}
