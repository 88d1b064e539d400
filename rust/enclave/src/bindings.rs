//! The enclave's half of the bindings. `nsgx_types::edge` describes the form of a call.

use nsgx_types::Status;
use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// What an ECALL returns. The app gets an error as its message, and then no `[out]` buffer is copied back.
pub type EcallResult<T> = Result<T, Box<dyn std::error::Error>>;

/// Brings in what `nsgx_build::enclave_bindings` made of `NAME.edl`. Give it a module of its own:
///
/// ```text
/// mod edl {
///     nsgx_enclave::include_edl!("vault", crate::Vault);
/// }
/// ```
///
/// The module gets the file's types, a function for each OCALL, and the trait `Ecalls`, which the second
/// argument implements.
#[macro_export]
macro_rules! include_edl {
    ($name:literal, $callee:ty) => {
        type Callee = $callee;
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/", $name, "_t.rs"));
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! ecalls {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? { $($call:tt)* })*) => {
        /// The ECALLs. Several threads may be in them at once.
        #[allow(missing_docs, non_snake_case, clippy::too_many_arguments)]
        pub trait Ecalls {
            /// Whether the messages of errors and panics leave the enclave. Set it to false if one could
            /// hold a secret.
            const REVEAL_MESSAGES: bool = true;

            $(fn $name($($parameter: $type),*) -> $crate::EcallResult<($($result)?)>;)*
        }

        $($crate::edge::serve!(
            |ecall| $crate::edge::run_ecall(<Callee as Ecalls>::REVEAL_MESSAGES, ecall),
            <Callee as Ecalls>::$name, ($($parameter),*) [$($result)?] { $($call)* }
        );)*
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! ocalls {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? { $($call:tt)* })*) => {$(
        #[allow(dead_code, missing_docs, non_snake_case, clippy::too_many_arguments)]
        pub fn $name($($parameter: $type),*) -> ::core::result::Result<($($result)?), $crate::Error> {
            $crate::edge::call!($crate::Error::Status, [] [$($result)?] { $($call)* })
        }
    )*};
}

unsafe extern "C" {
    /// The OCALL of nsgx_rust.edl.
    fn nsgx_rust_failure(is_panic: bool, text: *const u8, size: usize) -> Status;
}

/// Runs the user's function, and tells the app of its error or panic.
#[inline]
pub fn run_ecall<T>(reveal: bool, ecall: impl FnOnce() -> EcallResult<T>) -> Result<T, Status> {
    if !reveal {
        // The usual hook prints each message to standard error, which is the app's.
        static SILENCE: Once = Once::new();
        SILENCE.call_once(|| panic::set_hook(Box::new(|_| ())));
    }
    // An error is shown and dropped in here, since that runs the user's code too.
    match panic::catch_unwind(AssertUnwindSafe(|| ecall().map_err(|error| error.to_string()))) {
        Ok(Ok(result)) => Ok(result),
        Ok(Err(message)) => Err(fail(false, &message, reveal)),
        Err(payload) => Err(fail(true, message_of(&*payload), reveal)),
    }
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a value that is not text")
}

#[cold]
fn fail(is_panic: bool, message: &str, reveal: bool) -> Status {
    let (text, size) =
        if reveal && !message.is_empty() { (message.as_ptr(), message.len()) } else { (std::ptr::null(), 0) };
    // SAFETY: the text is null or has that size. An app that lacks the OCALL gets the bare status.
    let _ = unsafe { nsgx_rust_failure(is_panic, text, size) };
    Status::UNEXPECTED
}
