# The libraries that link into an enclave, above the trusted runtime.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(NSGX_TLIBS_TOOLS "${CMAKE_CURRENT_SOURCE_DIR}/tools")
file(GLOB NSGX_TLIBS_TOOL_FILES CONFIGURE_DEPENDS tools/*.py)

# The compiler's own headers (intrinsics, stdatomic.h) come after ours. GCC finds its own by the first
# option; Clang, and clang-tidy on a GCC build, by the second.
add_library(nsgx_compiler_headers INTERFACE)
target_compile_options(nsgx_compiler_headers INTERFACE "SHELL:-iwithprefix include")
if(CMAKE_C_COMPILER_ID MATCHES Clang)
    set(NSGX_CLANG "${CMAKE_C_COMPILER}")
else()
    find_program(NSGX_CLANG NAMES clang clang-14)
endif()
if(NSGX_CLANG)
    execute_process(COMMAND "${NSGX_CLANG}" -print-resource-dir OUTPUT_VARIABLE clang_resources
        OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    target_compile_options(nsgx_compiler_headers INTERFACE "-idirafter${clang_resources}/include")
endif()

# nsgx_header_tree(NAME FOLDER GENERATOR): an interface target for enclave code that uses that folder of
# the SDK's include/, which the target GENERATOR fills.
function(nsgx_header_tree name folder generator)
    file(MAKE_DIRECTORY "${NSGX_SDK_DIR}/include/${folder}")
    add_library(${name} INTERFACE)
    target_include_directories(${name} SYSTEM INTERFACE "${NSGX_SDK_DIR}/include/${folder}")
    target_link_libraries(${name} INTERFACE nsgx_trusted nsgx_compiler_headers)
    add_dependencies(${name} ${generator})
endfunction()

add_subdirectory(libc)
add_subdirectory(hot)
add_subdirectory(cxx)
add_subdirectory(glibc)
add_subdirectory(files)
add_subdirectory(openssl)
add_subdirectory(crypto)
add_subdirectory(service)
add_subdirectory(regions)
add_subdirectory(legacy)
add_subdirectory(attestation)
add_subdirectory(posix)
add_subdirectory(program)
add_subdirectory(pkeys)
add_subdirectory(compartments)
