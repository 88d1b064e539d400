# The build in which host code is tested: Clang's ASan and UBSan, with every report fatal. It makes no usable
# SDK. Build only its target host_tests.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "NSGX_SANITIZE needs Clang, for libFuzzer")
endif()
set(NSGX_UNIT_TESTS ON)

# Tests spend their time compiling, and fuzzers running.
set(NSGX_SANITIZED_OPTIONS -O0)
if(NSGX_FUZZ)
    set(NSGX_SANITIZED_OPTIONS -O1)
    target_compile_options(nsgx_host INTERFACE -fsanitize=fuzzer-no-link)
else()
    # UBSan's checks within other libraries' templates would take a sixth of the time. ASan's stay.
    file(CONFIGURE OUTPUT unchecked.txt CONTENT "[undefined]\nsrc:/usr/*\n")
    target_compile_options(nsgx_host INTERFACE "-fsanitize-ignorelist=${PROJECT_BINARY_DIR}/unchecked.txt")
endif()
target_compile_options(nsgx_host INTERFACE ${NSGX_SANITIZED_OPTIONS} -fPIC -gline-tables-only -gdwarf-4
    -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_definitions(nsgx_host INTERFACE _GLIBCXX_ASSERTIONS)
target_link_options(nsgx_host INTERFACE -fsanitize=address,undefined -fuse-ld=lld)

# Most of a small file's time goes on the standard headers, so they are compiled once for all.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
function(add_precompiled_headers name)
    add_library(${name} OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
    target_link_libraries(${name} PRIVATE nsgx_host)
    target_compile_options(${name} PRIVATE -fpch-instantiate-templates)
    set(headers algorithm array chrono deque filesystem fmt/core.h fstream functional future map memory mutex
        optional random set span sstream string vector ${ARGN})
    list(TRANSFORM headers REPLACE "(.+)" "<\\1>")
    target_precompile_headers(${name} PRIVATE ${headers})
endfunction()

# nsgx_share_precompiled_headers(FOLDER): for all C++ targets in it and below. Call it once they are defined.
function(nsgx_share_precompiled_headers folder)
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        get_target_property(sources ${target} SOURCES)
        get_target_property(libraries ${target} LINK_LIBRARIES)
        if(NOT sources MATCHES "\\.cpp" OR target MATCHES "^precompiled_")
            continue()
        elseif(libraries MATCHES "GTest::")
            target_precompile_headers(${target} REUSE_FROM precompiled_for_tests)
        else()
            target_precompile_headers(${target} REUSE_FROM precompiled_for_libraries)
        endif()
        # Clang takes them only under the options that they were made with.
        foreach(source IN LISTS sources)
            cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
            get_source_file_property(options "${source}" DIRECTORY "${folder}" COMPILE_OPTIONS)
            if(NOT source MATCHES "\\.(cpp|cc)$" OR (options AND NOT options STREQUAL NSGX_SANITIZED_OPTIONS))
                set_source_files_properties("${source}" DIRECTORY "${folder}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
            endif()
        endforeach()
    endforeach()
    get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
    foreach(below IN LISTS folders)
        nsgx_share_precompiled_headers("${below}")
    endforeach()
endfunction()

add_precompiled_headers(precompiled_for_libraries)
add_precompiled_headers(precompiled_for_tests gmock/gmock.h)
find_package(GTest REQUIRED)
target_link_libraries(precompiled_for_tests PRIVATE GTest::gmock)
