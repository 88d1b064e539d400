# Tests of host-side code that link its internal libraries. Tests of the finished SDK are one folder up.
find_package(GTest REQUIRED)
include(GoogleTest)

add_custom_target(host_tests)

add_library(unit_support STATIC ../support/process.cpp ../support/scratch.cpp)
target_include_directories(unit_support PUBLIC ..)
target_link_libraries(unit_support PUBLIC nsgx_host)
target_compile_options(unit_support PRIVATE -O0)

# nsgx_unit_test(NAME SOURCES file... LIBRARIES target...)
function(nsgx_unit_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} unit_support GTest::gmock GTest::gtest_main)
    add_dependencies(host_tests ${name})
    target_compile_options(${name} PRIVATE -O0)
    target_compile_definitions(${name} PRIVATE NSGX_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endfunction()

nsgx_unit_test(edger8r_test SOURCES edger8r_files_test.cpp edger8r_language_test.cpp LIBRARIES nsgx_edger8r)
nsgx_unit_test(released_protocol_test SOURCES released_protocol_test.cpp)

add_subdirectory(image)
add_subdirectory(attestation)
