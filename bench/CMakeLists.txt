# Each folder is one benchmark: `./dev.sh bench NAME`.
cmake_minimum_required(VERSION 3.22)
project(NestedSGXBenchmarks C CXX)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-O2)
find_package(NestedSGX REQUIRED)
find_package(Threads REQUIRED)

add_library(bench_frame STATIC frame/frame.cpp)
target_include_directories(bench_frame PUBLIC frame)
target_link_libraries(bench_frame PUBLIC NestedSGX::urts Threads::Threads)

# nsgx_benchmark(NAME SOURCES file... ENCLAVES target... [LIBRARIES target...]) makes bench_NAME. As a test
# it runs briefly, for its results and never for its times.
function(nsgx_benchmark name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;ENCLAVES;LIBRARIES")
    add_executable(bench_${name} ${arg_SOURCES})
    nsgx_link_enclave(bench_${name} ${arg_ENCLAVES})
    target_link_libraries(bench_${name} PRIVATE bench_frame ${arg_LIBRARIES})
    add_test(NAME bench.${name} COMMAND bench_${name} --quick)
    set_tests_properties(bench.${name} PROPERTIES TIMEOUT 120)
endfunction()

file(GLOB benchmarks CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS benchmarks)
    cmake_path(GET file PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()
