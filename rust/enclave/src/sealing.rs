//! Encrypting data for this machine's enclaves. A blob is an `sgx_sealed_data_t`, as C enclaves write it.
//!
//! Nothing tells an enclave whether a blob is the latest one: the app can hand back an earlier one.

use nsgx_types::{Error, Status};
use std::slice;

/// The size of sgx_sealed_data_t.
const HEADER_SIZE: usize = 560;
const POLICY_MRENCLAVE: u16 = 1;
/// The masks that sgx_seal_data uses.
const ATTRIBUTE_MASK: Attributes = Attributes { flags: 0xff00_0000_0000_000b, xfrm: 0 };
const MISC_MASK: u32 = 0xf000_0000;

#[repr(C)]
struct Attributes {
    flags: u64,
    xfrm: u64,
}

unsafe extern "C" {
    fn sgx_seal_data(
        associated_size: u32,
        associated: *const u8,
        secret_size: u32,
        secret: *const u8,
        blob_size: u32,
        blob: *mut u64,
    ) -> Status;
    fn sgx_seal_data_ex(
        key_policy: u16,
        attribute_mask: Attributes,
        misc_mask: u32,
        associated_size: u32,
        associated: *const u8,
        secret_size: u32,
        secret: *const u8,
        blob_size: u32,
        blob: *mut u64,
    ) -> Status;
    fn sgx_get_encrypt_txt_len(blob: *const u64) -> u32;
    fn sgx_get_add_mac_txt_len(blob: *const u64) -> u32;
    fn sgx_unseal_data(
        blob: *const u64,
        associated: *mut u8,
        associated_size: &mut u32,
        secret: *mut u8,
        secret_size: &mut u32,
    ) -> Status;
}

/// Who can open a blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SealTo {
    /// Any enclave with this signer and `ProdID`, and this `ISVSVN` or a later one.
    Signer,
    /// Only an enclave with this very measurement, so none that is built from other code.
    Enclave,
}

/// The content of a blob.
pub struct Unsealed {
    /// What was encrypted.
    pub secret: Vec<u8>,
    /// What was only authenticated.
    pub associated: Vec<u8>,
}

/// A blob at the alignment that C expects.
struct Blob {
    words: Vec<u64>,
    size: usize,
}

impl Blob {
    fn zeroed(size: usize) -> Self {
        Self { words: vec![0; size.div_ceil(size_of::<u64>())], size }
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the words have at least that many bytes, and any bytes are words.
        unsafe { slice::from_raw_parts_mut(self.words.as_mut_ptr().cast(), self.size) }
    }
}

/// The size of the blob for a secret and associated data of these sizes.
pub const fn sealed_size(secret_size: usize, associated_size: usize) -> usize {
    HEADER_SIZE.saturating_add(secret_size).saturating_add(associated_size)
}

/// Encrypts `secret`, which must not be empty. `associated` goes into the blob readable but authenticated.
pub fn seal(to: SealTo, secret: &[u8], associated: &[u8]) -> Result<Vec<u8>, Error> {
    if secret.is_empty() {
        return Err(Error::Argument { name: "secret", problem: "is empty" });
    }
    let size = u32::try_from(sealed_size(secret.len(), associated.len()))
        .map_err(|_| Error::Argument { name: "secret", problem: "does not fit a blob of 4 GiB" })?;
    let mut blob = Blob::zeroed(size as usize);
    let (secret_size, associated_size) = (secret.len() as u32, associated.len() as u32);
    let (secret, associated, target) = (secret.as_ptr(), associated.as_ptr(), blob.words.as_mut_ptr());
    // SAFETY: each of the three has the size that is given with it.
    unsafe {
        match to {
            SealTo::Signer => sgx_seal_data(associated_size, associated, secret_size, secret, size, target),
            SealTo::Enclave => sgx_seal_data_ex(
                POLICY_MRENCLAVE,
                ATTRIBUTE_MASK,
                MISC_MASK,
                associated_size,
                associated,
                secret_size,
                secret,
                size,
                target,
            ),
        }
    }
    .into_result()?;
    Ok(blob.bytes().to_vec())
}

/// Opens a blob. One that was changed, or is not this enclave's to open, gives `MAC_MISMATCH`.
pub fn unseal(blob: &[u8]) -> Result<Unsealed, Error> {
    let misshapen =
        Error::Argument { name: "blob", problem: "does not have the size that its header states" };
    if blob.len() < HEADER_SIZE {
        return Err(misshapen);
    }
    let mut copy = Blob::zeroed(blob.len());
    copy.bytes().copy_from_slice(blob);
    let start = copy.words.as_ptr();
    // SAFETY: both read only the header, which is there.
    let (mut secret_size, mut associated_size) =
        unsafe { (sgx_get_encrypt_txt_len(start), sgx_get_add_mac_txt_len(start)) };
    if sealed_size(secret_size as usize, associated_size as usize) != blob.len() {
        return Err(misshapen);
    }
    let (mut secret, mut associated) = (vec![0; secret_size as usize], vec![0; associated_size as usize]);
    // SAFETY: the blob is as long as its header says, and both buffers have the room that is given.
    unsafe {
        sgx_unseal_data(
            start,
            associated.as_mut_ptr(),
            &mut associated_size,
            secret.as_mut_ptr(),
            &mut secret_size,
        )
    }
    .into_result()?;
    Ok(Unsealed { secret, associated })
}
