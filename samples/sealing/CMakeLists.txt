cmake_minimum_required(VERSION 3.22)
project(sealing C)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(vault EDL vault.edl SOURCES enclave.c)
add_executable(sealing app.c)
nsgx_link_enclave(sealing vault)
