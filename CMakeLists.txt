cmake_minimum_required(VERSION 3.22)
project(NestedSGX VERSION 0.1.0 LANGUAGES C CXX ASM)

option(NSGX_UNIT_TESTS "Build the host-side unit tests (needs GoogleTest)" OFF)
option(NSGX_WERROR "Treat warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Stage.cmake)
include(cmake/EdlHeader.cmake)

add_subdirectory(include)
add_subdirectory(support)
add_subdirectory(edger8r)
add_subdirectory(image)
add_subdirectory(quote-verify)
add_subdirectory(tlibs)
add_subdirectory(urts/protected-fs)
add_subdirectory(monitor/quoting)

if(NSGX_UNIT_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
endif()
