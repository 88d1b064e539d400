find_library(SQLITE_ARCHIVE libsqlite3.a REQUIRED)
find_file(SQLITE_HEADER sqlite3.h REQUIRED)

# A copy, because the header's own folder also holds the host's C library.
configure_file("${SQLITE_HEADER}" include/sqlite3.h COPYONLY)

nsgx_add_enclave(gates_enclave EDL gates.edl SOURCES core.c store.c CONFIG enclave.xml POSIX)
nsgx_add_compartment(gates_enclave database SOURCES database.c store.c POSIX)
nsgx_add_compartment(gates_enclave neighbour SOURCES neighbour.c)
foreach(target IN ITEMS gates_enclave gates_enclave_database)
    target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/include")
    target_link_libraries(${target} PRIVATE "${SQLITE_ARCHIVE}")
endforeach()

nsgx_benchmark(compartments SOURCES main.cpp ENCLAVES gates_enclave)
set_tests_properties(bench.compartments PROPERTIES SKIP_REGULAR_EXPRESSION "cannot run on this machine")
