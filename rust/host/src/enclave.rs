use nsgx_types::{Error, Level, Status, TargetInfo, Value};
use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};

#[repr(C)]
struct Information {
    base: *mut c_void,
    size: usize,
    level: u32,
}

unsafe extern "C" {
    fn sgx_create_enclave(
        path: *const c_char,
        debug: c_int,
        token: *mut c_void,
        token_updated: *mut c_int,
        id: &mut u64,
        attributes: *mut c_void,
    ) -> Status;
    fn sgx_create_enclave_from_buffer_ex(
        image: *const u8,
        size: usize,
        debug: c_int,
        id: &mut u64,
        attributes: *mut c_void,
        features: u32,
        feature_data: *const *const c_void,
    ) -> Status;
    fn sgx_destroy_enclave(id: u64) -> Status;
    fn sgx_get_target_info(id: u64, target: &mut TargetInfo) -> Status;
    fn nsgx_get_enclave_info(id: u64, information: &mut Information) -> Status;
}

/// How an enclave is created. The two get different keys, so neither opens what the other sealed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As protected as the set-up allows.
    Release,
    /// Not protected at all. A crash prints its cause and the stack.
    Debug,
}

/// A running enclave, which is destroyed when this is dropped. Threads may share it: each call takes one of
/// the enclave's `TCSNum` threads.
#[derive(Debug)]
pub struct Enclave {
    id: u64,
}

impl Enclave {
    /// Starts the signed enclave in a file.
    pub fn from_file(path: impl AsRef<Path>, mode: Mode) -> Result<Self, Error> {
        let path = CString::new(path.as_ref().as_os_str().as_bytes())
            .map_err(|_| Error::Argument { name: "path", problem: "holds a NUL" })?;
        let (debug, mut id) = (c_int::from(mode == Mode::Debug), 0);
        // SAFETY: the path is terminated, and the other pointers may be null.
        unsafe { sgx_create_enclave(path.as_ptr(), debug, null_mut(), null_mut(), &mut id, null_mut()) }
            .into_result()?;
        Ok(Self { id })
    }

    /// Starts a signed enclave.
    pub fn from_image(image: &[u8], mode: Mode) -> Result<Self, Error> {
        let (debug, mut id) = (c_int::from(mode == Mode::Debug), 0);
        let (start, size) = (image.as_ptr(), image.len());
        // SAFETY: the image is only read, during the call, and the other pointers may be null.
        unsafe { sgx_create_enclave_from_buffer_ex(start, size, debug, &mut id, null_mut(), 0, null()) }
            .into_result()?;
        Ok(Self { id })
    }

    /// The `sgx_enclave_id_t`, for C functions.
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    /// What the monitor says that this enclave is kept from.
    pub fn level(&self) -> Result<Level, Error> {
        let mut information = Information { base: null_mut(), size: 0, level: 0 };
        // SAFETY: `Information` is nsgx_enclave_info_t.
        unsafe { nsgx_get_enclave_info(self.id, &mut information) }.into_result()?;
        Ok(Level::from_number(information.level))
    }

    /// What another enclave needs to make a report for this one.
    pub fn target_info(&self) -> Result<TargetInfo, Error> {
        let mut target = TargetInfo::BLANK;
        // SAFETY: `TargetInfo` is sgx_target_info_t.
        unsafe { sgx_get_target_info(self.id, &mut target) }.into_result()?;
        Ok(target)
    }
}

impl Drop for Enclave {
    fn drop(&mut self) {
        // SAFETY: the number is this value's own, and no call borrows it any more. Destruction fails only
        // if the enclave is gone already.
        let _ = unsafe { sgx_destroy_enclave(self.id) };
    }
}
