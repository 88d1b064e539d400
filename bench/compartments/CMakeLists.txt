find_library(SQLITE_ARCHIVE libsqlite3.a REQUIRED)
find_file(SQLITE_HEADER sqlite3.h REQUIRED)

# A copy, because the header's own folder also holds the host's C library.
configure_file("${SQLITE_HEADER}" include/sqlite3.h COPYONLY)

foreach(enclave IN ITEMS gates_enclave keyless_gates)
    nsgx_add_enclave(${enclave} EDL gates.edl SOURCES core.c store.c CONFIG enclave.xml POSIX)
    nsgx_add_compartment(${enclave} database SOURCES database.c store.c POSIX)
    nsgx_add_compartment(${enclave} neighbour SOURCES neighbour.c)
    foreach(target IN ITEMS ${enclave} ${enclave}_database)
        target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/include")
        target_link_libraries(${target} PRIVATE "${SQLITE_ARCHIVE}")
    endforeach()
endforeach()
include(../../tests/compartments/stand_in/StandIn.cmake)
stand_in_for_keys(keyless_gates)

nsgx_benchmark(compartments SOURCES main.cpp ENCLAVES gates_enclave keyless_gates)
