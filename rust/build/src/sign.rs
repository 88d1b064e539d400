//! Running sgx_sign.

use crate::error::Error;
use crate::sdk::Sdk;
use crate::tool;
use std::path::{Path, PathBuf};

const SIGNER: &str = "bin/x64/sgx_sign";

/// The key in `folder`, made on first use.
pub fn development_key(sdk: &Sdk, folder: &Path) -> Result<PathBuf, Error> {
    let key = folder.join("development-key.pem");
    if !key.exists() {
        tool::run(sdk.program(SIGNER)?.args(["genkey", "-out"]).arg(&key))?;
        println!(
            "cargo::warning=No key was given, so a development key was made: {}. Data sealed to its signer \
             is lost with it, as by `cargo clean`.",
            tool::as_text(&key)?
        );
    }
    Ok(key)
}

pub fn sign(sdk: &Sdk, enclave: &Path, config: &Path, key: &Path, output: &Path) -> Result<(), Error> {
    let mut signer = sdk.program(SIGNER)?;
    signer.args(["sign", "-enclave"]).arg(enclave).arg("-config").arg(config);
    tool::run(signer.arg("-key").arg(key).arg("-out").arg(output)).map(drop)
}

pub fn mrenclave(sdk: &Sdk, signed: &Path) -> Result<Vec<u8>, Error> {
    let mut signer = sdk.program(SIGNER)?;
    let output = tool::run(
        signer.args(["dump", "-print-mrenclave", "-dumpfile", "/dev/null", "-enclave"]).arg(signed),
    )?;
    let digits = output.split_whitespace().last().unwrap_or_default();
    let byte = |index: usize| u8::from_str_radix(digits.get(2 * index..2 * index + 2)?, 16).ok();
    (0..32)
        .map(byte)
        .collect::<Option<_>>()
        .ok_or_else(|| Error(format!("sgx_sign printed no MRENCLAVE: {output}")))
}
