cmake_minimum_required(VERSION 3.22)
project(sqlite C)

find_package(NestedSGX REQUIRED)
find_library(SQLITE_ARCHIVE libsqlite3.a REQUIRED)
find_file(SQLITE_HEADER sqlite3.h REQUIRED)

# A copy, because the header's own folder also holds the host's C library.
configure_file("${SQLITE_HEADER}" include/sqlite3.h COPYONLY)

nsgx_add_enclave(sqlite_enclave EDL database.edl SOURCES enclave.c CONFIG enclave.xml POSIX)
target_include_directories(sqlite_enclave SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/include")
target_link_libraries(sqlite_enclave PRIVATE "${SQLITE_ARCHIVE}")

add_executable(sqlite app.c)
nsgx_link_enclave(sqlite sqlite_enclave)
