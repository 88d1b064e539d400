//! Writes the enclave's bindings.

fn main() -> Result<(), nsgx_build::Error> {
    nsgx_build::enclave_bindings("../probe.edl")
}
