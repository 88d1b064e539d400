//! Links libsgx_urts.

fn main() -> Result<(), nsgx_build::Error> {
    println!("cargo::rustc-link-lib=dylib=sgx_urts");
    nsgx_build::link_sdk()
}
