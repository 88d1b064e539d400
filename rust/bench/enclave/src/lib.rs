//! ECALLs that do next to nothing.

use nsgx_enclave::EcallResult;

mod edl {
    nsgx_enclave::include_edl!("timed", crate::Timed);
}

struct Timed;

impl edl::Ecalls for Timed {
    fn empty_ecall() -> EcallResult<()> {
        Ok(())
    }

    fn touch(bytes: &mut [u8]) -> EcallResult<()> {
        let last = bytes.last_mut().ok_or("no bytes")?;
        *last = last.wrapping_add(1);
        Ok(())
    }
}
