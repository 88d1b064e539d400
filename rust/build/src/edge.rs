//! Running sgx_edger8r, and compiling the C that it writes.

use crate::error::{Error, cannot};
use crate::sdk::Sdk;
use crate::tool;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    App,
    Enclave,
}

/// One side's generated files.
pub struct Edge {
    side: Side,
    edl: PathBuf,
    /// The files' path, less their extension.
    base: PathBuf,
}

/// The EDL file's name without its extension, after which everything is named.
pub fn name_of(edl: &Path) -> Result<&str, Error> {
    let is_plain =
        |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let name = edl.file_stem().and_then(|name| name.to_str()).filter(is_plain);
    name.ok_or_else(|| Error(format!("the name of {} may have only letters, digits, _ and -", edl.display())))
}

impl Edge {
    pub fn generate(sdk: &Sdk, edl: &Path, side: Side, folder: &Path) -> Result<Self, Error> {
        tool::watch(edl)?;
        let (flag, suffix) = if side == Side::App { ("--untrusted", "u") } else { ("--trusted", "t") };
        let base = folder.join(format!("{}_{suffix}", name_of(edl)?));
        let edge = Self { side, edl: std::path::absolute(edl).map_err(cannot("find", edl))?, base };
        tool::run(
            sdk.program("bin/x64/sgx_edger8r")?
                .args(["--rust", "--import", "nsgx_rust.edl", "--import", "nsgx_posix.edl", flag])
                .arg(format!("{flag}-dir"))
                .arg(folder)
                .arg("--search-path")
                .arg(sdk.folder().join("include"))
                .arg("--depfile")
                .arg(edge.file("d"))
                .arg(&edge.edl),
        )?;
        tool::watch_prerequisites(&edge.file("d"), folder)?;
        Ok(edge)
    }

    pub fn file(&self, extension: &str) -> PathBuf {
        self.base.with_extension(extension)
    }

    /// Returns the object file.
    pub fn compile(&self, sdk: &Sdk) -> Result<PathBuf, Error> {
        sdk.file("include")?;
        let mut compiler = compiler(sdk, self.side);
        compiler.arg("-iquote").args(self.edl.parent());
        compile(compiler, &self.file("c"))
    }
}

/// The C compiler, set up for one side.
pub fn compiler(sdk: &Sdk, side: Side) -> Command {
    let mut compiler = tool::program("CC", "cc");
    compiler.args(["-O2", "-fPIC", "-ffunction-sections", "-fdata-sections", "-fstack-protector-strong"]);
    if side == Side::Enclave {
        compiler.args(["-fvisibility=hidden", "-U_FORTIFY_SOURCE", "-nostdinc", "-iwithprefix", "include"]);
        compiler.arg("-isystem").arg(sdk.folder().join("include/posix/tlibc"));
    }
    compiler.arg("-isystem").arg(sdk.folder().join("include"));
    compiler
}

/// Returns the object file, which lies beside the source.
pub fn compile(mut compiler: Command, source: &Path) -> Result<PathBuf, Error> {
    let (object, rules) = (source.with_extension("o"), source.with_extension("o.d"));
    tool::run(compiler.arg("-c").arg(source).arg("-o").arg(&object).arg("-MMD").arg("-MF").arg(&rules))?;
    tool::watch_prerequisites(&rules, source.parent().unwrap_or(source))?;
    Ok(object)
}
