cmake_minimum_required(VERSION 3.22)
project(hello C)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(hello_enclave EDL hello.edl SOURCES enclave.c)

add_executable(hello app.c)
nsgx_link_enclave(hello hello_enclave)
