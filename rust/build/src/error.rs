use std::fmt;
use std::path::Path;

/// Why a build failed, with the output of the tool that did.
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// As `Display`, because this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// For `map_err`: the error of an `action`, such as "read", on a file.
pub(crate) fn cannot(action: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error(format!("cannot {action} {}: {cause}", path.display()))
}
