cmake_minimum_required(VERSION 3.22)
project(local-attestation C)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(keeper EDL keeper.edl SOURCES keeper.c CONFIG keeper.config.xml)
nsgx_add_enclave(worker EDL worker.edl SOURCES worker.c CONFIG worker.config.xml)
add_executable(local-attestation app.c)
nsgx_link_enclave(local-attestation keeper worker)
