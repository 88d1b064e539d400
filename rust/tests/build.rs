//! Builds the tests' enclaves, and a state folder with a known root key.

use nsgx_build::Enclave;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SEALING: &str = "../../tests/data/sealing";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let key = Path::new(SEALING).join("signing-key.pem");
    Enclave::from_package("probe.edl", "enclave")
        .config("probe.xml")
        .policy("policy.json")
        .key(&key)
        .build()?;
    Enclave::from_package("discreet.edl", "discreet").key(&key).build()?;

    let folder = out.join("liar");
    let mut configure = Command::new("cmake");
    configure.args(["-S", "liar", "-B"]).arg(&folder).env("CMAKE_PREFIX_PATH", nsgx_build::sdk_folder()?);
    assert!(configure.status()?.success());
    assert!(Command::new("cmake").arg("--build").arg(&folder).status()?.success());
    println!("cargo::rerun-if-changed=liar");
    Enclave::from_signed("liar/liar.edl", folder.join("liar.signed.so")).build()?;

    // Cargo gives these to the tests too, which so keep off the user's own root key.
    let state = out.join("state");
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&state)?;
    fs::copy(Path::new(SEALING).join("root-v1.key"), state.join("root.key"))?;
    fs::set_permissions(state.join("root.key"), fs::Permissions::from_mode(0o600))?;
    println!("cargo::rustc-env=NSGX_STATE_DIR={}", state.display());
    for setting in
        ["NSGX_ROOT=simulated", "NSGX_MONITOR=on-demand", "NSGX_MODE=isolated", "NSGX_HOST_MEMORY=lent"]
    {
        println!("cargo::rustc-env={setting}");
    }
    Ok(())
}
