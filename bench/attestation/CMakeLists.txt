nsgx_add_enclave(bench_prover EDL ../../samples/remote-attestation/prover.edl
    SOURCES ../../samples/remote-attestation/enclave.c)
nsgx_benchmark(attestation SOURCES main.cpp ENCLAVES bench_prover LIBRARIES NestedSGX::dcap_ql NestedSGX::verify)
target_compile_definitions(bench_attestation PRIVATE
    SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/../../tests/data/attestation")
