//! Copies from and to the memory behind a `[user_check]` parameter.
//!
//! The app chooses the address and can change what is there at any moment, so there is never a reference
//! to it. An address at which the app has no memory crashes the enclave.

use nsgx_types::edge::{invalid, without_padding};
use nsgx_types::{AppPointer, Error, Value};
use std::arch::asm;
use std::ffi::{c_int, c_void};

// SAFETY: it only compares addresses.
unsafe extern "C" {
    safe fn sgx_is_outside_enclave(address: *const c_void, size: usize) -> c_int;
}

/// The size of `count` elements at the address, if they lie wholly outside the enclave.
fn size_outside<T>(address: AppPointer<T>, count: usize) -> Result<usize, Error> {
    let address = address.as_ptr();
    let size = count.checked_mul(size_of::<T>());
    size.filter(|size| {
        *size == 0 || (!address.is_null() && sgx_is_outside_enclave(address.cast(), *size) == 1)
    })
    .ok_or(Error::Argument { name: "address", problem: "is null or not wholly outside the enclave" })
}

/// Reads each byte once, where the compiler cannot assume that it stays as it is. The fence keeps the
/// processor from running ahead of the caller's check.
///
/// # Safety
///
/// One range is the caller's own. The other is outside the enclave, where Rust has no object.
unsafe fn copy(target: *mut u8, source: *const u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("lfence", "rep movsb", inout("rdi") target => _, inout("rsi") source => _,
            inout("rcx") size => _, options(nostack, preserves_flags));
    }
}

/// A copy of `count` elements. They need not be aligned.
pub fn read<T: Value>(address: AppPointer<T>, count: usize) -> Result<Vec<T>, Error> {
    let size = size_outside(address, count)?;
    let mut values = Vec::<T>::new();
    values.try_reserve_exact(count).map_err(|_| nsgx_types::Status::OUT_OF_MEMORY)?;
    // SAFETY: the vector has room for them, and counts them only once each is known to be a value.
    unsafe {
        copy(values.as_mut_ptr().cast(), address.as_ptr().cast(), size);
        if !(0..count).all(|index| T::is_valid(values.as_ptr().add(index))) {
            return Err(invalid("address"));
        }
        values.set_len(count);
    }
    Ok(values)
}

/// Copies the values out, with zeros for padding.
pub fn write<T: Value>(address: AppPointer<T>, values: &[T]) -> Result<(), Error> {
    let size = size_outside(address, values.len())?;
    let cleared = if T::IS_PLAIN { None } else { Some(without_padding(values)) };
    let source = cleared.as_ref().map_or(values.as_ptr().cast(), |cleared| cleared.as_ptr().cast());
    // SAFETY: the source has that size, and the target has been found to be outside.
    unsafe { copy(address.as_ptr().cast(), source, size) };
    Ok(())
}
