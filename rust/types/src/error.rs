use crate::Status;
use std::fmt;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The SDK gave this status. `NSGX_LOG=1` prints its cause.
    Status(Status),
    /// An argument cannot be sent, or the other side sent one that is no value of its type.
    Argument {
        /// The parameter.
        name: &'static str,
        /// What is wrong with it, as in "holds a NUL".
        problem: &'static str,
    },
    /// The ECALL returned an error with this message, which is empty if the enclave withholds it.
    Failed(String),
    /// The ECALL panicked with this message, which is empty if the enclave withholds it.
    Panicked(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => status.fmt(out),
            Self::Argument { name, problem } => write!(out, "`{name}` {problem}"),
            Self::Failed(message) if message.is_empty() => out.write_str("the ECALL failed"),
            Self::Failed(message) => write!(out, "the ECALL failed: {message}"),
            Self::Panicked(message) if message.is_empty() => out.write_str("the enclave panicked"),
            Self::Panicked(message) => write!(out, "the enclave panicked: {message}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        Self::Status(status)
    }
}
