include(../../tests/rust/Cargo.cmake)
if(NOT cargo)
    message(NOTICE "The benchmark rust is left out: there is no cargo ${cargo_needed} or newer")
    return()
endif()

# As a test it need not be fast, and shares what the crates' tests have built.
if(CMAKE_PROJECT_NAME STREQUAL NestedSGXBenchmarks)
    set(profile release)
    set(library "${cargo_folder}/release/libnsgx_bench.a")
else()
    set(profile dev)
    set(library "${cargo_folder}/debug/libnsgx_bench.a")
endif()
add_custom_target(bench_rust_library
    COMMAND ${run_cargo} rustc --quiet --locked --package nsgx-bench --crate-type staticlib --profile ${profile}
    BYPRODUCTS "${library}" COMMENT "Building the Rust half of the benchmark" VERBATIM)

nsgx_add_enclave(timed_in_c EDL "${cargo_workspace}/bench/timed.edl" SOURCES enclave.c)
nsgx_benchmark(rust SOURCES rust.cpp ENCLAVES timed_in_c LIBRARIES "${library}" NestedSGX::urts)
add_dependencies(bench_rust bench_rust_library)
