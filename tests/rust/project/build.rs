fn main() -> Result<(), nsgx_build::Error> {
    nsgx_build::Enclave::from_package("counter.edl", "enclave").build()
}
