# Each folder with a CMakeLists.txt is one benchmark: `./dev.sh bench NAME`.
cmake_minimum_required(VERSION 3.22)
project(NestedSGXBenchmarks C CXX ASM)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-O2)
find_package(NestedSGX REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 REQUIRED)

# Uses only Intel's interface, so it also links with another SDK.
add_library(bench_portable STATIC frame/frame.cpp frame/compare.cpp frame/floors.cpp)
target_include_directories(bench_portable PUBLIC frame PRIVATE "${NestedSGX_SDK_DIR}/include")
target_link_libraries(bench_portable PUBLIC Threads::Threads)

add_library(bench_frame INTERFACE)
target_link_libraries(bench_frame INTERFACE bench_portable NestedSGX::urts)

# As a test a benchmark runs briefly, for its results and never for its times.
function(nsgx_test_benchmark name)
    add_test(NAME bench.${name} COMMAND bench_${name} --quick)
    set_tests_properties(bench.${name} PROPERTIES TIMEOUT 120)
endfunction()

# nsgx_benchmark(NAME SOURCES file... [ENCLAVES target...] [LIBRARIES target...]) makes bench_NAME.
function(nsgx_benchmark name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;ENCLAVES;LIBRARIES")
    add_executable(bench_${name} ${arg_SOURCES})
    if(arg_ENCLAVES)
        nsgx_link_enclave(bench_${name} ${arg_ENCLAVES})
    endif()
    target_link_libraries(bench_${name} PRIVATE bench_frame ${arg_LIBRARIES})
    nsgx_test_benchmark(${name})
endfunction()

include(frame/workload/Workloads.cmake)
include(frame/IntelTools.cmake)

set(NSGX_BENCHMARKS "*" CACHE STRING "The benchmarks to build")
list(TRANSFORM NSGX_BENCHMARKS APPEND /CMakeLists.txt OUTPUT_VARIABLE patterns)
file(GLOB benchmarks CONFIGURE_DEPENDS ${patterns})
foreach(file IN LISTS benchmarks)
    cmake_path(GET file PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()

add_test(NAME bench.suite COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/../tests/bench/suite_test.py"
    "${CMAKE_CURRENT_BINARY_DIR}")
