//! Links libnsgx_verify.

fn main() -> Result<(), nsgx_build::Error> {
    println!("cargo::rustc-link-lib=dylib=nsgx_verify");
    nsgx_build::link_sdk()
}
