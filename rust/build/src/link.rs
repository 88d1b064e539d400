//! Linking the enclave, and giving the app its proxies.

use crate::edge::{self, Side};
use crate::error::{Error, cannot};
use crate::sdk::Sdk;
use crate::tool;
use std::fs;
use std::path::{Path, PathBuf};

/// As in NestedSGXEnclave.cmake.
const FLAGS: [&str; 4] = [
    "-nostdlib",
    "-pie",
    "-Wl,-Bstatic,-Bsymbolic,--no-undefined,--entry=enclave_entry,--export-dynamic,--gc-sections",
    "-Wl,--build-id=none,--defsym,__ImageBase=0,--eh-frame-hdr,-z,relro,-z,now,-z,noexecstack",
];
const WHOLE_LIBRARIES: [&str; 2] = ["sgx_trts", "nsgx_tposix"];
/// `std` was built for glibc, and unwinds with the unwinder in libsgx_tcxx.
const LIBRARIES: [&str; 6] =
    ["nsgx_glibc", "sgx_tstdc", "sgx_tcxx", "sgx_tservice", "sgx_tcrypto", "sgx_tprotected_fs"];

/// Compiles a policy file for the POSIX layer, and returns the object file.
pub fn compile_policy(sdk: &Sdk, policy: &Path, source: &Path) -> Result<PathBuf, Error> {
    tool::watch(policy)?;
    tool::run(sdk.program("bin/nsgx")?.arg("policy").arg(policy).arg("--source").arg(source))?;
    edge::compile(edge::compiler(sdk, Side::Enclave), source)
}

pub fn link_enclave(sdk: &Sdk, objects: &[PathBuf], library: &Path, output: &Path) -> Result<(), Error> {
    let archives = |names: &[&str]| -> Result<Vec<_>, _> {
        names.iter().map(|name| sdk.file(&format!("lib64/lib{name}.a"))).collect()
    };
    let exports = sdk.file("lib64/cmake/NestedSGX/enclave.lds")?;
    tool::run(
        tool::program("CC", "cc")
            .args(FLAGS)
            .args(["-Xlinker", "--version-script", "-Xlinker"])
            .arg(exports)
            .args(objects)
            .arg("-Wl,--whole-archive")
            .args(archives(&WHOLE_LIBRARIES)?)
            .arg("-Wl,--no-whole-archive,--start-group")
            .arg(library)
            .args(archives(&LIBRARIES)?)
            .args(["-Wl,--end-group", "-o"])
            .arg(output),
    )
    .map(drop)
}

/// Has Cargo link the proxies, and what serves the OCALLs of the SDK's own EDL files.
pub fn link_proxies(sdk: &Sdk, name: &str, object: &Path, folder: &Path) -> Result<(), Error> {
    let archive = folder.join(format!("libnsgx_{name}_proxies.a"));
    if archive.exists() {
        fs::remove_file(&archive).map_err(cannot("remove", &archive))?;
    }
    tool::run(tool::program("AR", "ar").arg("crsD").arg(&archive).arg(object))?;
    println!("cargo::rustc-link-search=native={}", tool::as_text(folder)?);
    println!("cargo::rustc-link-lib=static=nsgx_{name}_proxies");
    for library in ["nsgx_uposix", "sgx_uprotected_fs"] {
        sdk.file(&format!("lib64/lib{library}.a"))?;
        println!("cargo::rustc-link-lib=static={library}");
    }
    sdk.link()
}
