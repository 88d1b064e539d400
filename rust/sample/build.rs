//! Builds, signs and embeds the enclave.

fn main() -> Result<(), nsgx_build::Error> {
    nsgx_build::Enclave::from_package("payroll.edl", "enclave").build()
}
