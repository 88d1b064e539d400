cmake_minimum_required(VERSION 3.22)
project(cloning C)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(sieve EDL sieve.edl SOURCES enclave.c CLONEABLE)
add_executable(cloning app.c)
nsgx_link_enclave(cloning sieve)
