//! Finding the SDK.

use crate::error::{Error, cannot};
use crate::tool;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What tells a NestedSGX SDK that knows Rust from any other.
const MARK: &str = "include/nsgx_rust.edl";

const ADVICE: &str = "Run `./dev.sh build` in a checkout of NestedSGX, then `source build/sgxsdk/environment` \
                      or set SGX_SDK to that folder";

pub struct Sdk {
    folder: PathBuf,
}

impl Sdk {
    pub fn find() -> Result<Self, Error> {
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../build/sgxsdk");
        // PATH is not watched: editors and shells differ in it, and would rebuild each other's work.
        let search_path = env::var_os("PATH").unwrap_or_default();
        let on_path = env::split_paths(&search_path).filter_map(|folder| {
            Some(folder.join("nsgx").canonicalize().ok()?.ancestors().nth(2)?.to_owned())
        });
        let folder = choose(tool::setting("SGX_SDK").map(PathBuf::from), on_path.chain([checkout]))?;
        Ok(Self { folder: folder.canonicalize().map_err(cannot("find", &folder))? })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// One of the SDK's files, on which the build then depends.
    pub fn file(&self, name: &str) -> Result<PathBuf, Error> {
        let path = self.folder.join(name);
        tool::watch(&path)?;
        Ok(path)
    }

    pub fn program(&self, name: &str) -> Result<Command, Error> {
        self.file(name).map(Command::new)
    }

    pub fn link(&self) -> Result<(), Error> {
        let folder = tool::as_text(&self.folder)?;
        println!("cargo::rustc-env=NSGX_SDK_DIR={folder}");
        println!("cargo::rustc-link-search=native={folder}/lib64");
        // Not -Wl, which would split the path at a comma.
        println!("cargo::rustc-link-arg=-Xlinker");
        println!("cargo::rustc-link-arg=-rpath={folder}/lib64");
        Ok(())
    }
}

/// A folder that the user named is never passed over for another.
fn choose(named: Option<PathBuf>, mut others: impl Iterator<Item = PathBuf>) -> Result<PathBuf, Error> {
    let is_sdk = |folder: &PathBuf| folder.join(MARK).is_file();
    match named {
        Some(folder) if folder.is_relative() => Err(Error(format!(
            "SGX_SDK is {}, but must be absolute, since each build script runs in its own folder",
            folder.display()
        ))),
        Some(folder) if is_sdk(&folder) => Ok(folder),
        Some(folder) => Err(Error(format!(
            "SGX_SDK is {}, which has no {MARK}: it is Intel's SDK, an earlier NestedSGX or no SDK. {ADVICE}",
            folder.display()
        ))),
        None => {
            others.find(is_sdk).ok_or_else(|| Error(format!("the NestedSGX SDK was not found. {ADVICE}")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The checkout has the mark where an SDK has it.
    fn marked() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
    }

    #[test]
    fn the_first_real_sdk_is_taken() {
        assert_eq!(choose(None, ["/usr".into(), marked()].into_iter()).unwrap(), marked());
        assert!(choose(None, ["/usr".into()].into_iter()).unwrap_err().0.contains("./dev.sh build"));
    }

    #[test]
    fn a_wrong_variable_is_an_error_even_if_another_sdk_is_there() {
        let error = |named: &str| choose(Some(named.into()), [marked()].into_iter()).unwrap_err().0;
        assert!(error("/usr").starts_with("SGX_SDK is /usr, which has no"));
        assert!(error("../..").contains("must be absolute"));
    }
}
