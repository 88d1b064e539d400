//! The side that serves a call. Each kind of buffer has a type that takes the address of the C bridge's copy.

use super::{Address, Buffer, invalid};
use crate::{Error, Value};
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr;

/// Defines the function that the C bridge calls. `$run` is given the user's function, ready to call, and
/// returns its result or the status with which the call fails. It must stop panics.
#[doc(hidden)]
#[macro_export]
macro_rules! serve {
    ($run:expr, $function:expr, ($($argument:ident),*) [$($result:ty)?] {
        $symbol:literal($($parameter:ident: $type:ty),*);
        $(length $length:ident: $length_type:ty = $measure:ident $measured:ident;)*
        $(buffer $buffer:ident: $kind:ident($($factor:expr),*);)*
    }) => {
        const _: () = {
            #[allow(non_snake_case)]
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn nsgx_callee(
                $($parameter: ::core::mem::MaybeUninit<$type>,)*
                status: &mut $crate::Status,
            ) -> ($($result)?) {
                let checked_call = || {
                    // SAFETY: the bridge passes the bytes that it read from the caller.
                    $(let $parameter =
                        unsafe { $crate::edge::checked(::core::stringify!($parameter), $parameter) }?;)*
                    $(
                        // SAFETY: the bridge passes null, or a copy of its own that has this many bytes and
                        // lasts until this function returns.
                        let mut $buffer = unsafe {
                            $crate::edge::callee::$kind::new(
                                ::core::stringify!($buffer), $buffer $(, $factor as usize)*)
                        }?;
                        let $buffer = $buffer.get()?;
                    )*
                    ::core::result::Result::<_, $crate::Error>::Ok(($run)(|| ($function)($($argument),*)))
                };
                let outcome = checked_call()
                    .unwrap_or(::core::result::Result::Err($crate::Status::INVALID_PARAMETER));
                outcome.unwrap_or_else(|failure| {
                    *status = failure;
                    $crate::Value::BLANK
                })
            }
        };
    };
}

/// The bridge's copy of a buffer. Dropping it clears the padding of what goes back.
pub struct Received<B: Buffer + ?Sized, const COMES_IN: bool, const GOES_BACK: bool> {
    name: &'static str,
    elements: *mut [B::Element],
    buffer: PhantomData<B>,
}

pub type In<B> = Received<B, true, false>;
pub type Out<B> = Received<B, false, true>;
pub type InOut<B> = Received<B, true, true>;

impl<B: Buffer + ?Sized, const COMES_IN: bool, const GOES_BACK: bool> Received<B, COMES_IN, GOES_BACK> {
    /// # Safety
    ///
    /// `address` is null, or has `count` times `size` initialised bytes that nothing else uses while the
    /// result lives.
    pub unsafe fn new(
        name: &'static str,
        address: Address,
        count: usize,
        size: usize,
    ) -> Result<Self, Error> {
        let refused = Error::Argument { name, problem: "is null, misaligned or not whole elements" };
        let first = address.cast::<B::Element>();
        let count = match count.checked_mul(size) {
            Some(0) => return Ok(Self { name, elements: &mut [], buffer: PhantomData }),
            Some(bytes) if bytes.checked_rem(size_of::<B::Element>()) == Some(0) => {
                bytes / size_of::<B::Element>()
            }
            _ => return Err(refused),
        };
        if first.is_null() || !first.is_aligned() {
            return Err(refused);
        }
        for index in 0..if B::Element::IS_PLAIN { 0 } else { count } {
            // SAFETY: the element is among the bytes that the caller promised, and is aligned.
            unsafe {
                if !COMES_IN {
                    B::Element::BLANK.store(first.add(index));
                } else if !B::Element::is_valid(first.add(index)) {
                    return Err(invalid(name));
                }
            }
        }
        Ok(Self { name, elements: ptr::slice_from_raw_parts_mut(first, count), buffer: PhantomData })
    }

    fn borrow(&mut self) -> Result<&mut B, Error> {
        // SAFETY: `new` made or found them valid, and was promised that they are this value's alone.
        B::from_elements(unsafe { &mut *self.elements })
            .ok_or(Error::Argument { name: self.name, problem: "is not one element" })
    }
}

impl<B: Buffer + ?Sized> In<B> {
    pub fn get(&mut self) -> Result<&B, Error> {
        self.borrow().map(|buffer| &*buffer)
    }
}

impl<B: Buffer + ?Sized, const COMES_IN: bool> Received<B, COMES_IN, true> {
    pub fn get(&mut self) -> Result<&mut B, Error> {
        self.borrow()
    }
}

impl<B: Buffer + ?Sized, const COMES_IN: bool, const GOES_BACK: bool> Drop
    for Received<B, COMES_IN, GOES_BACK>
{
    fn drop(&mut self) {
        if !GOES_BACK || B::Element::IS_PLAIN {
            return;
        }
        for index in 0..self.elements.len() {
            // SAFETY: as in `borrow`, whose result has ended.
            unsafe {
                let element = self.elements.cast::<B::Element>().add(index);
                let value = element.read();
                element.write_bytes(0, 1);
                value.store(element);
            }
        }
    }
}

/// The bridge's copy of a string.
pub struct Text {
    name: &'static str,
    bytes: *const [u8],
}

impl Text {
    /// # Safety
    ///
    /// `address` is null, or a terminated string that stays as it is while the result lives.
    pub unsafe fn new(name: &'static str, address: Address) -> Result<Self, Error> {
        if address.is_null() {
            return Err(Error::Argument { name, problem: "is null" });
        }
        // SAFETY: the caller's promise.
        Ok(Self { name, bytes: unsafe { CStr::from_ptr(address.cast()) }.to_bytes() })
    }

    pub fn get(&mut self) -> Result<&str, Error> {
        // SAFETY: `new` was promised that they stay.
        str::from_utf8(unsafe { &*self.bytes })
            .map_err(|_| Error::Argument { name: self.name, problem: "is not UTF-8" })
    }
}
