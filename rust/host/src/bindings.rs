//! The app's half of the bindings. `nsgx_types::edge` describes the form of a call.

use nsgx_types::{Error, Status};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Brings in what `nsgx_build::Enclave` built from `NAME.edl`. Give it a module of its own:
///
/// ```text
/// mod vault {
///     nsgx_host::include_edl!("vault", crate::App);
/// }
/// ```
///
/// The module gets the file's types; `Enclave`, with a method for each ECALL; `create(Mode)`; the constants
/// `IMAGE` and `MRENCLAVE`; and the trait `Ocalls`, which the second argument implements. Leave that out if
/// there are no OCALLs.
#[macro_export]
macro_rules! include_edl {
    ($name:literal $(, $callee:ty)?) => {
        $(type Callee = $callee;)?
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/", $name, "_u.rs"));
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! image {
    ($file:literal, $mrenclave:expr) => {
        /// The signed enclave.
        pub static IMAGE: &[u8] = ::core::include_bytes!($file);

        /// The measurement of `IMAGE`.
        #[allow(dead_code)]
        pub const MRENCLAVE: [u8; 32] = $mrenclave;

        /// Starts `IMAGE`.
        #[allow(dead_code)]
        pub fn create(mode: $crate::Mode) -> ::core::result::Result<Enclave, $crate::Error> {
            $crate::Enclave::from_image(IMAGE, mode).map(|running| Enclave { running })
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! ecalls {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? { $($call:tt)* })*) => {
        /// A running enclave with this interface, which is destroyed when this is dropped.
        #[derive(Debug)]
        pub struct Enclave {
            running: $crate::Enclave,
        }

        impl ::core::ops::Deref for Enclave {
            type Target = $crate::Enclave;

            fn deref(&self) -> &$crate::Enclave {
                &self.running
            }
        }

        #[allow(dead_code, missing_docs, non_snake_case, clippy::too_many_arguments)]
        impl Enclave {$(
            #[inline]
            pub fn $name(&self, $($parameter: $type),*)
                -> ::core::result::Result<($($result)?), $crate::Error>
            {
                $crate::edge::call!(
                    $crate::edge::explain, [self.running.id() => u64] [$($result)?] { $($call)* })
            }
        )*}
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! ocalls {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? { $($call:tt)* })*) => {
        /// The OCALLs. Each runs on the thread that made the ECALL. If one panics, the enclave gets an error.
        #[allow(dead_code, missing_docs, non_snake_case, clippy::too_many_arguments)]
        pub trait Ocalls {
            $(fn $name($($parameter: $type),*) $(-> $result)?;)*
        }

        $($crate::edge::serve!(
            $crate::edge::run_ocall, <Callee as Ocalls>::$name, ($($parameter),*) [$($result)?] { $($call)* }
        );)*
    };
}

thread_local! {
    /// Why this thread's ECALL is about to fail.
    static FAILURE: Cell<Option<Error>> = const { Cell::new(None) };
}

/// The OCALL of nsgx_rust.edl.
///
/// # Safety
///
/// `text` is null or has `size` readable bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn nsgx_rust_failure(is_panic: u8, text: *const u8, size: usize) {
    // SAFETY: the caller's promise.
    let bytes = if text.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(text, size) } };
    let message = String::from_utf8_lossy(bytes).into_owned();
    let error = if is_panic != 0 { Error::Panicked(message) } else { Error::Failed(message) };
    // A thread that is ending has nowhere to keep it, and gets the bare status.
    let _ = FAILURE.try_with(|failure| failure.set(Some(error)));
}

/// The error of the ECALL that has just failed on this thread.
#[cold]
pub fn explain(status: Status) -> Error {
    let failure = FAILURE.try_with(Cell::take).ok().flatten();
    failure.filter(|_| status == Status::UNEXPECTED).unwrap_or(Error::Status(status))
}

/// Runs the user's function. A panic must not unwind into C.
#[inline]
pub fn run_ocall<T>(ocall: impl FnOnce() -> T) -> Result<T, Status> {
    catch_unwind(AssertUnwindSafe(ocall)).map_err(|_| Status::UNEXPECTED)
}
