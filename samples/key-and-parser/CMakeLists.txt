cmake_minimum_required(VERSION 3.22)
project(key_and_parser C)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(notary EDL notary.edl SOURCES core.c)
nsgx_add_compartment(notary parser SOURCES parser.c)
nsgx_add_compartment(notary vault SOURCES vault.c)

add_executable(key_and_parser app.c)
nsgx_link_enclave(key_and_parser notary)
