cmake_minimum_required(VERSION 3.22)
project(protected-files C)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(notes_enclave EDL notes.edl SOURCES enclave.c)

add_executable(protected-files app.c)
nsgx_link_enclave(protected-files notes_enclave)
