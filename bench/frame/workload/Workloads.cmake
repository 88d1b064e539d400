add_library(bench_workloads OBJECT "${CMAKE_CURRENT_LIST_DIR}/workloads.cpp")
target_include_directories(bench_workloads PUBLIC "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(bench_workloads PUBLIC bench_frame)

# nsgx_workloads(NAME SOURCES file... [EDL file] [CONFIG file]) makes bench_NAME and bench_NAME_enclave, both with
# those sources: see workload.h. An EDL file of the benchmark's own imports workload.edl.
function(nsgx_workloads name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "EDL;CONFIG" "SOURCES")
    set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
    if(NOT arg_EDL)
        set(arg_EDL "${here}/workload.edl")
    endif()
    if(NOT arg_CONFIG)
        set(arg_CONFIG "${here}/enclave.xml")
    endif()
    cmake_path(GET arg_EDL STEM stem)
    string(TOUPPER "NSGX_ENCLAVE_bench_${name}_enclave" path_macro)

    nsgx_add_enclave(bench_${name}_enclave POSIX EDL "${arg_EDL}" EDL_PATH "${here}" ${NestedSGX_SGXSSL_EDL_PATH}
        CONFIG "${arg_CONFIG}" SOURCES ${arg_SOURCES} "${here}/both.c" "${here}/inside.c")
    target_include_directories(bench_${name}_enclave PRIVATE "${here}")
    target_compile_definitions(bench_${name}_enclave PRIVATE WORKLOAD_BRIDGES="${stem}_t.h")

    nsgx_benchmark(${name} SOURCES ${arg_SOURCES} "${here}/both.c" "${here}/outside.c"
        ENCLAVES bench_${name}_enclave LIBRARIES bench_workloads m)
    target_compile_definitions(bench_${name} PRIVATE WORKLOAD_PROXIES="${stem}_u.h" WORKLOAD_ENCLAVE=${path_macro})

    # Both copies get the same instructions at the same places in their cache lines. Where a loop happens to
    # fall would otherwise outweigh what is measured.
    set_source_files_properties(${arg_SOURCES} PROPERTIES COMPILE_OPTIONS
        "-fPIE;-fvisibility=hidden;-fstack-protector-strong;-U_FORTIFY_SOURCE;-falign-functions=64")
endfunction()
