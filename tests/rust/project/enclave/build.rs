fn main() -> Result<(), nsgx_build::Error> {
    nsgx_build::enclave_bindings("../counter.edl")
}
