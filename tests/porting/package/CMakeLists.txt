# A user's project, which the tests copy, build and change.
cmake_minimum_required(VERSION 3.22)
project(Where C)
find_package(NestedSGX REQUIRED)

nsgx_add_enclave(where EDL where.edl EDL_PATH shared SOURCES enclave.c KEY key.pem)
add_executable(app app.c)
nsgx_link_enclave(app where)
