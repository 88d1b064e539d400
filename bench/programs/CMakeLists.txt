nsgx_add_program(sqlite_program SOURCES sqlite_work.c POLICY policy.json)
nsgx_add_program(empty_program SOURCES empty.c)
nsgx_add_program(with_openssl_program SOURCES with_openssl.c)
add_executable(sqlite_native sqlite_work.c)
add_executable(empty_native empty.c)
add_executable(with_openssl_native with_openssl.c)

# The same archive on both sides.
find_library(SQLITE_ARCHIVE libsqlite3.a REQUIRED)
target_link_libraries(sqlite_program PRIVATE "${SQLITE_ARCHIVE}")
target_link_libraries(sqlite_native PRIVATE "${SQLITE_ARCHIVE}" m)
target_link_libraries(with_openssl_program PRIVATE ssl crypto)
target_link_libraries(with_openssl_native PRIVATE ssl crypto)

nsgx_benchmark(programs SOURCES programs.cpp)
add_dependencies(bench_programs sqlite_program empty_program sqlite_native empty_native with_openssl_program
    with_openssl_native)
target_compile_definitions(bench_programs PRIVATE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}")
