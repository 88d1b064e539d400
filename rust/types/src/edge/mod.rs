//! What the files of `sgx_edger8r --rust` expand to. Only those files may use this module: its macros take
//! their word for the C functions that they name.
//!
//! The C bridges copy each buffer and check which side it lies on. What is left for Rust is to check that
//! bytes are values of their types, to keep padding from crossing, and to stop panics.
//!
//! Both sides get each call in the same form:
//!
//! ```text
//! fn sum(values: &[u32]) -> u64 {                  the signature in Rust
//!     "symbol"(values: Address, count: usize);     the name and parameters in C
//!     length count: usize = count_of values;       each parameter that follows from a buffer
//!     buffer values: In(count, size_of::<u32>());  each buffer; its bytes are the product of the two
//! }
//! ```
//!
//! In C the caller's proxy also takes the enclave's number, for an ECALL, and then the result's address.
//! The callee takes the address of the call's status last.

pub mod callee;
pub mod caller;
mod definitions;

pub use crate::{call, enumeration, serve, structure};

use crate::{Error, Value};
use std::mem::MaybeUninit;
use std::slice;

pub type Address = *mut std::ffi::c_void;

/// What a reference parameter refers to: one value, or a slice of them.
pub trait Buffer {
    type Element: Value;

    fn elements(&self) -> &[Self::Element];
    fn elements_mut(&mut self) -> &mut [Self::Element];
    /// `None` if there are too few or too many.
    fn from_elements(elements: &mut [Self::Element]) -> Option<&mut Self>;
}

impl<T: Value> Buffer for T {
    type Element = T;

    fn elements(&self) -> &[T] {
        slice::from_ref(self)
    }

    fn elements_mut(&mut self) -> &mut [T] {
        slice::from_mut(self)
    }

    fn from_elements(elements: &mut [T]) -> Option<&mut T> {
        if let [only] = elements { Some(only) } else { None }
    }
}

impl<T: Value> Buffer for [T] {
    type Element = T;

    fn elements(&self) -> &[T] {
        self
    }

    fn elements_mut(&mut self) -> &mut [T] {
        self
    }

    fn from_elements(elements: &mut [T]) -> Option<&mut [T]> {
        Some(elements)
    }
}

/// Turns what the other side sent into a value, if it is one.
///
/// # Safety
///
/// All of `bytes` that is not padding is initialised.
#[inline]
pub unsafe fn checked<T: Value>(name: &'static str, bytes: MaybeUninit<T>) -> Result<T, Error> {
    // SAFETY: the caller's promise; and what `is_valid` accepts is a `T`.
    unsafe { if T::is_valid(bytes.as_ptr()) { Ok(bytes.assume_init()) } else { Err(invalid(name)) } }
}

/// Copies of the values, with zeros for padding.
pub fn without_padding<T: Value>(values: &[T]) -> Vec<MaybeUninit<T>> {
    let mut copies: Vec<MaybeUninit<T>> = Vec::with_capacity(values.len());
    // SAFETY: there is room for that many, and `MaybeUninit` needs no content. They are written in place,
    // since a move need not keep padding.
    unsafe {
        copies.set_len(values.len());
        copies.as_mut_ptr().write_bytes(0, values.len());
        for (value, copy) in values.iter().zip(&mut copies) {
            value.store(copy.as_mut_ptr());
        }
    }
    copies
}

pub fn invalid(name: &'static str) -> Error {
    Error::Argument { name, problem: "holds a bool or an enumeration with no such value" }
}
