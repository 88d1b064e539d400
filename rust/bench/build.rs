//! Builds, signs and embeds the enclave.

fn main() -> Result<(), nsgx_build::Error> {
    nsgx_build::Enclave::from_package("timed.edl", "enclave").build()
}
