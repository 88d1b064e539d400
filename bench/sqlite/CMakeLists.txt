find_library(SQLITE_ARCHIVE libsqlite3.a REQUIRED)
find_file(SQLITE_HEADER sqlite3.h REQUIRED)

# A copy, because the header's own folder also holds the host's C library.
configure_file("${SQLITE_HEADER}" include/sqlite3.h COPYONLY)

nsgx_workloads(sqlite SOURCES ycsb.c)
target_include_directories(bench_sqlite_enclave SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/include")
target_link_libraries(bench_sqlite_enclave PRIVATE "${SQLITE_ARCHIVE}")
target_link_libraries(bench_sqlite PRIVATE "${SQLITE_ARCHIVE}" m ${CMAKE_DL_LIBS})
