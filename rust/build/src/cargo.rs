//! Compiling the enclave's crate with a second Cargo.

use crate::error::{Error, cannot};
use crate::sdk::Sdk;
use crate::tool;
use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const TARGET: &str = "x86_64-unknown-linux-gnu";

/// Where enclaves are built: a folder of their own, since the outer Cargo holds the lock on its own, and
/// one for all of them, so that they share their dependencies.
pub fn shared_folder(out: &Path) -> PathBuf {
    let is_target =
        |folder: &&Path| ["CACHEDIR.TAG", ".rustc_info.json"].iter().any(|name| folder.join(name).exists());
    // The script's folder is TARGET/[TRIPLE/]PROFILE/build/PACKAGE/out.
    out.ancestors().take(7).find(is_target).unwrap_or(out).join("nsgx-enclaves")
}

fn cargo(subcommand: &str, manifest: &Path) -> Result<Command, Error> {
    let mut cargo = Command::new(tool::variable("CARGO")?);
    cargo.arg(subcommand).arg("--quiet").arg("--manifest-path").arg(manifest);
    // What Cargo has told this script of the app must not pass for the enclave's.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_FEATURE_") || name.starts_with("CARGO_CFG_"))
        {
            cargo.env_remove(name);
        }
    }
    // Under `cargo clippy` this is the linter, which would build everything anew.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    Ok(cargo)
}

/// In place of the app's flags, which may ask for coverage or a sanitizer. No folder's name may reach a
/// loaded byte, or MRENCLAVE would depend on where the enclave was built. The last match counts.
fn rust_flags(workspace: &Path, folder: &Path) -> OsString {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut flags = OsString::from("-Crelocation-model=pic");
    for (from, to) in [(home.as_deref(), "=cargo"), (Some(workspace), "=."), (Some(folder), "=target")] {
        if let Some(from) = from {
            flags.extend(["\x1f--remap-path-prefix=".as_ref(), from.as_os_str(), to.as_ref()]);
        }
    }
    flags
}

/// Builds the package as a static library, with the app's profile, and returns that.
pub fn build(
    sdk: &Sdk,
    edl: &Path,
    package: &Path,
    features: &[String],
    folder: &Path,
) -> Result<PathBuf, Error> {
    let manifest = package.join("Cargo.toml");
    let root =
        tool::run(cargo("locate-project", &manifest)?.args(["--workspace", "--message-format=plain"]))?;
    let root = Path::new(root.trim_end_matches('\n'));
    let name = tool::run(cargo("tree", &manifest)?.args([
        "--depth=0",
        "--edges=normal",
        "--format={lib}",
        "--target",
        TARGET,
    ]))?;
    if name.trim().is_empty() {
        return Err(Error(format!(
            "{} has no library; an enclave's code is in src/lib.rs",
            manifest.display()
        )));
    }

    let is_release = env::var_os("PROFILE").is_some_and(|profile| profile == "release");
    tool::run(
        cargo("rustc", &manifest)?
            .args(["--lib", "--crate-type=staticlib", "--target", TARGET])
            .args(is_release.then_some("--release"))
            .args(features.iter().map(|feature| format!("--features={feature}")))
            .env("CARGO_TARGET_DIR", folder)
            .env("CARGO_BUILD_BUILD_DIR", folder)
            .env("CARGO_ENCODED_RUSTFLAGS", rust_flags(root.parent().unwrap_or(package), folder))
            .env("SGX_SDK", sdk.folder()),
    )?;

    let profile = if is_release { "release" } else { "debug" };
    let library = folder.join(TARGET).join(profile).join(format!("lib{}.a", name.trim()));
    let sources = tool::watch_prerequisites(&library.with_extension("d"), folder)?;
    // Bindings from any other file could disagree with the bridges about a buffer's size.
    let edl = edl.canonicalize().map_err(cannot("find", edl))?;
    if !sources.iter().any(|source| source.canonicalize().is_ok_and(|source| source == edl)) {
        let (package, edl) = (package.display(), edl.display());
        return Err(Error(format!("{package}/build.rs must call nsgx_build::enclave_bindings for {edl}")));
    }
    let manifest_of = |source: &PathBuf| {
        source.ancestors().map(|folder| folder.join("Cargo.toml")).find(|path| path.exists())
    };
    let mut settings: BTreeSet<_> = sources.iter().filter_map(manifest_of).collect();
    settings.extend([root.to_owned(), root.with_extension("lock")]);
    settings.iter().try_for_each(|path| tool::watch(path))?;
    Ok(library)
}
