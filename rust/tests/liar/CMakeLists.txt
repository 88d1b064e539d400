cmake_minimum_required(VERSION 3.22)
project(Liar C)
find_package(NestedSGX REQUIRED)
nsgx_add_enclave(liar EDL liar.edl SOURCES liar.c KEY ../../../tests/data/sealing/signing-key.pem)
