cmake_minimum_required(VERSION 3.22)
project(words C CXX)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(words_enclave EDL words.edl SOURCES enclave.cpp CONFIG enclave.xml)
set_target_properties(words_enclave PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)

add_executable(words app.c)
nsgx_link_enclave(words words_enclave)
