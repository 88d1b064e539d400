# sgx-gdb, under the names that Intel's has, which is what Occlum's installation copies.
add_library(sgx_ptrace MODULE ptrace/cells.c ptrace/memory.c ptrace/stops.c ptrace/threads.c)
target_link_libraries(sgx_ptrace PRIVATE nsgx_host)
target_compile_definitions(sgx_ptrace PRIVATE _GNU_SOURCE)
nsgx_stage_target(lib64 sgx_ptrace)

file(GLOB plugin CONFIGURE_DEPENDS plugin/*.py)
nsgx_stage_files(lib64/gdb-sgx-plugin ${plugin})
configure_file(sgx-gdb.sh sgx-gdb @ONLY)
nsgx_stage_files(bin "${CMAKE_CURRENT_BINARY_DIR}/sgx-gdb")
