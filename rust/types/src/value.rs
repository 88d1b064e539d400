//! Types whose bytes may cross the enclave's boundary.

use crate::{Report, Status, TargetInfo};
use std::{fmt, ptr};

/// A type that an EDL file can name. The bindings implement this for its structures and enumerations.
///
/// The other side may send any bytes, and must not be sent padding, which holds whatever was there before.
///
/// # Safety
///
/// The type has the layout of its C form and holds no reference. `is_valid` accepts only values of the
/// type. `store` writes every byte that is not padding and no other. `IS_PLAIN` is true only if there is no
/// padding and `is_valid` accepts everything.
pub unsafe trait Value: Copy + 'static {
    #[doc(hidden)]
    const IS_PLAIN: bool;

    /// What an `[out]` buffer holds at first: zero, `false`, or an enumeration's first value.
    const BLANK: Self;

    /// # Safety
    ///
    /// `bytes` is aligned, and all that is not padding is readable and initialised.
    #[doc(hidden)]
    unsafe fn is_valid(bytes: *const Self) -> bool;

    /// # Safety
    ///
    /// `target` is aligned and writable.
    #[doc(hidden)]
    unsafe fn store(&self, target: *mut Self) {
        // SAFETY: the caller's promise. A type with padding has a `store` of its own.
        unsafe { target.write(*self) }
    }
}

/// The address of a `[user_check]` parameter. An enclave gets only copies of what is there, through
/// `nsgx_enclave::app_memory`.
#[repr(transparent)]
pub struct AppPointer<T>(*mut T);

impl<T> AppPointer<T> {
    /// Lets an enclave at the app's memory.
    ///
    /// # Safety
    ///
    /// Whatever the enclave will read or write through the address, at whatever time, must be sound for
    /// the app to read or write through it then.
    pub unsafe fn new(address: *mut T) -> Self {
        Self(address)
    }

    /// The address, which nothing has checked.
    pub fn as_ptr(self) -> *mut T {
        self.0
    }
}

impl<T> Clone for AppPointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for AppPointer<T> {}

impl<T> fmt::Debug for AppPointer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

macro_rules! plain {
    ($($type:ty = $blank:expr;)*) => {$(
        // SAFETY: each is a number, an address or bytes: it has no padding, and any bits are a value.
        unsafe impl Value for $type {
            const IS_PLAIN: bool = true;
            const BLANK: Self = $blank;

            #[inline]
            unsafe fn is_valid(_: *const Self) -> bool {
                true
            }
        }
    )*};
}

plain! {
    () = ();
    i8 = 0; i16 = 0; i32 = 0; i64 = 0; isize = 0;
    u8 = 0; u16 = 0; u32 = 0; u64 = 0; usize = 0;
    f32 = 0.0; f64 = 0.0;
    Status = Status::SUCCESS;
    Report = Report([0; 432]);
    TargetInfo = TargetInfo([0; 512]);
    crate::edge::Address = ptr::null_mut();
}

// SAFETY: it is an address, any bits are one, and no safe function follows it unchecked.
unsafe impl<T: 'static> Value for AppPointer<T> {
    const IS_PLAIN: bool = true;
    const BLANK: Self = Self(ptr::null_mut());

    unsafe fn is_valid(_: *const Self) -> bool {
        true
    }
}

// SAFETY: one byte, as in C, of which only 0 and 1 are accepted.
unsafe impl Value for bool {
    const IS_PLAIN: bool = false;
    const BLANK: Self = false;

    unsafe fn is_valid(bytes: *const Self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { bytes.cast::<u8>().read() <= 1 }
    }
}

// SAFETY: an array is its elements, with nothing between them.
unsafe impl<T: Value, const COUNT: usize> Value for [T; COUNT] {
    const IS_PLAIN: bool = T::IS_PLAIN;
    const BLANK: Self = [T::BLANK; COUNT];

    unsafe fn is_valid(bytes: *const Self) -> bool {
        // SAFETY: the caller's promise covers each element.
        T::IS_PLAIN || (0..COUNT).all(|index| unsafe { T::is_valid(bytes.cast::<T>().add(index)) })
    }

    unsafe fn store(&self, target: *mut Self) {
        for (index, element) in self.iter().enumerate() {
            // SAFETY: the caller's promise covers each element.
            unsafe { element.store(target.cast::<T>().add(index)) }
        }
    }
}
