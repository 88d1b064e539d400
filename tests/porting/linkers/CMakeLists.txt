# A user's project with each kind of enclave. test_linkers.py lays it over a copy of ../package.
cmake_minimum_required(VERSION 3.22)
project(Kinds C CXX)
find_package(NestedSGX REQUIRED)

nsgx_add_enclave(where EDL where.edl EDL_PATH shared SOURCES enclave.c KEY key.pem)
add_executable(c_app app.c)
nsgx_link_enclave(c_app where)

nsgx_add_enclave(thrower EDL where.edl EDL_PATH shared SOURCES enclave.cpp KEY key.pem)
add_executable(cxx_app app.c)
nsgx_link_enclave(cxx_app thrower)
target_compile_definitions(cxx_app PRIVATE NSGX_ENCLAVE_WHERE=NSGX_ENCLAVE_THROWER)

nsgx_add_program(program SOURCES program.cpp KEY key.pem)
