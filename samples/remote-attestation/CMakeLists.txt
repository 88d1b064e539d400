# ./prover CHALLENGE quote.bin, then: nsgx-verify quote quote.bin
cmake_minimum_required(VERSION 3.22)
project(remote_attestation C)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(prover_enclave EDL prover.edl SOURCES enclave.c)

add_executable(prover app.c)
nsgx_link_enclave(prover prover_enclave)
target_link_libraries(prover PRIVATE NestedSGX::dcap_ql)
