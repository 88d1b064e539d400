cmake_minimum_required(VERSION 3.22)
project(encrypted_sqlite C)

find_package(NestedSGX REQUIRED)

nsgx_add_program(encrypted_sqlite SOURCES main.c POLICY policy.json)
target_link_libraries(encrypted_sqlite PRIVATE sqlite3 m)
