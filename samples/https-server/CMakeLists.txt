cmake_minimum_required(VERSION 3.22)
project(https_server C)

find_package(NestedSGX REQUIRED)

nsgx_add_program(https_server SOURCES main.c POLICY policy.json)
target_link_libraries(https_server PRIVATE ssl crypto)
