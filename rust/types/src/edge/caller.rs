//! The side that makes a call. Each kind of buffer has a function that takes the parameter's name, the
//! reference, and the count and size from which C will work out its bytes.
#![allow(non_snake_case)]

use super::{Address, Buffer, invalid, without_padding};
use crate::{Error, Value};
use std::ffi::CString;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr;

/// The body of a function that makes a call. `$explain` turns a status into the error.
#[doc(hidden)]
#[macro_export]
macro_rules! call {
    ($explain:path, [$($enclave:expr => $enclave_type:ty)?] [$($result:ty)?] {
        $symbol:literal($($parameter:ident: $type:ty),*);
        $(length $length:ident: $length_type:ty = $measure:ident $measured:ident;)*
        $(buffer $buffer:ident: $kind:ident($($factor:expr),*);)*
    }) => {{
        use $crate::edge::caller;
        $(let $length: $length_type =
            caller::length(::core::stringify!($measured), caller::$measure(&*$measured))?;)*
        $(let mut $buffer = caller::$kind(::core::stringify!($buffer), $buffer $(, $factor as usize)*)?;)*
        let mut result = ::core::mem::MaybeUninit::<($($result)?)>::zeroed();
        // SAFETY: sgx_edger8r wrote the proxy with this signature. Each buffer has just been found to have
        // as many bytes as the proxy will take it to have, and lives until the end of this block.
        let status = unsafe {
            unsafe extern "C" {
                #[link_name = $symbol]
                fn nsgx_proxy($(_: $enclave_type,)? $(_: *mut $result,)? $(_: $type),*) -> $crate::Status;
            }
            nsgx_proxy(
                $($enclave,)?
                $(result.as_mut_ptr().cast::<$result>(),)?
                $(caller::Argument::for_c(&$parameter)),*
            )
        };
        status.into_result().map_err($explain)?;
        $($buffer.finish()?;)*
        // SAFETY: the bytes were zeroed, and the proxy writes only initialised ones.
        unsafe { $crate::edge::checked("the result", result) }
    }};
}

pub trait Argument {
    type InC;

    fn for_c(&self) -> Self::InC;
}

impl<T: Value> Argument for T {
    type InC = T;

    #[inline]
    fn for_c(&self) -> T {
        *self
    }
}

pub fn count_of<T>(slice: &[T]) -> usize {
    slice.len()
}

pub fn size_of<T>(slice: &[T]) -> usize {
    size_of_val(slice)
}

pub fn length<T: TryFrom<usize>>(name: &'static str, length: usize) -> Result<T, Error> {
    T::try_from(length).map_err(|_| Error::Argument { name, problem: "is too long for its length's type" })
}

/// A buffer during a call. C works on the caller's own memory if any bytes may go there and come from
/// there, and otherwise on copies.
pub struct Sent<'call, T> {
    name: &'static str,
    original: *mut T,
    count: usize,
    comes_back: bool,
    copies: Vec<MaybeUninit<T>>,
    address: Address,
    borrow: PhantomData<&'call mut [T]>,
}

impl<T: Value> Sent<'_, T> {
    /// # Safety
    ///
    /// `elements` is borrowed for the lifetime of the result, and mutably if it `comes_back`.
    unsafe fn new(
        name: &'static str,
        elements: *mut [T],
        bytes: Option<usize>,
        comes_back: bool,
    ) -> Result<Self, Error> {
        let (original, count) = (elements.cast::<T>(), elements.len());
        if bytes != Some(count * std::mem::size_of::<T>()) {
            return Err(Error::Argument { name, problem: "does not have the length that the EDL gives it" });
        }
        // SAFETY: the caller's promise.
        let mut copies = if T::IS_PLAIN { Vec::new() } else { without_padding(unsafe { &*elements }) };
        let address = match count {
            // An empty slice points nowhere, which would pass for the wrong side of the boundary.
            0 => ptr::null_mut(),
            _ if T::IS_PLAIN => original.cast(),
            _ => copies.as_mut_ptr().cast(),
        };
        Ok(Self { name, original, count, comes_back, copies, address, borrow: PhantomData })
    }

    /// Takes over the callee's values, unless one of them is invalid.
    pub fn finish(&mut self) -> Result<(), Error> {
        if T::IS_PLAIN || !self.comes_back {
            return Ok(());
        }
        // SAFETY: the copies were initialised, and C writes only initialised bytes. Once they are known to
        // be values, they go to the mutable borrow of as many that `new` was promised.
        unsafe {
            if !self.copies.iter().all(|copy| T::is_valid(copy.as_ptr())) {
                return Err(invalid(self.name));
            }
            self.original.copy_from_nonoverlapping(self.copies.as_ptr().cast(), self.count);
        }
        Ok(())
    }
}

impl<T> Argument for Sent<'_, T> {
    type InC = Address;

    fn for_c(&self) -> Address {
        self.address
    }
}

pub fn In<'call, B: Buffer + ?Sized>(
    name: &'static str,
    buffer: &'call B,
    count: usize,
    size: usize,
) -> Result<Sent<'call, B::Element>, Error> {
    // SAFETY: it is borrowed for 'call and does not come back.
    unsafe { Sent::new(name, ptr::from_ref(buffer.elements()).cast_mut(), count.checked_mul(size), false) }
}

pub fn Out<'call, B: Buffer + ?Sized>(
    name: &'static str,
    buffer: &'call mut B,
    count: usize,
    size: usize,
) -> Result<Sent<'call, B::Element>, Error> {
    // SAFETY: it is borrowed mutably for 'call.
    unsafe { Sent::new(name, buffer.elements_mut(), count.checked_mul(size), true) }
}

pub use Out as InOut;

pub struct SentText(CString);

impl SentText {
    pub fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

impl Argument for SentText {
    type InC = Address;

    fn for_c(&self) -> Address {
        self.0.as_ptr().cast_mut().cast()
    }
}

pub fn Text(name: &'static str, text: &str) -> Result<SentText, Error> {
    CString::new(text).map(SentText).map_err(|_| Error::Argument { name, problem: "holds a NUL" })
}
