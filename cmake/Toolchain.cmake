# How the SDK itself is compiled: one set of flags for the host, one for code inside an enclave.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    message(FATAL_ERROR "NestedSGX needs x86-64 Linux")
endif()
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
# Line tables give usable stack traces in half the compile time of full debug information.
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1")
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# No folder name may reach an archive, or MRENCLAVE would depend on where the SDK was built.
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${NSGX_WERROR}>:-Werror>
    "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=nestedsgx" "-ffile-prefix-map=${PROJECT_BINARY_DIR}=nestedsgx/build")

# Internal headers are named from the top of the tree ("abi/leaves.h"), public ones as users name them.
add_library(nsgx_headers INTERFACE)
target_include_directories(nsgx_headers INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(nsgx_headers INTERFACE NSGX_VERSION="${PROJECT_VERSION}")

# Host code: hardened, and exporting nothing unless it says so.
add_library(nsgx_host INTERFACE)
target_link_libraries(nsgx_host INTERFACE nsgx_headers)
target_compile_options(nsgx_host INTERFACE -fstack-protector-strong -fvisibility=hidden -ffunction-sections
    -fdata-sections)
# Valgrind 3.19 gives up on any program that loads a file with Clang's DWARF 5.
target_compile_options(nsgx_host INTERFACE $<$<CXX_COMPILER_ID:Clang>:-fdebug-default-version=4>)
# The C library's checks need an optimiser, and would get in ASan's way. A packager's own level stands.
if(NOT NSGX_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "_FORTIFY_SOURCE")
    target_compile_options(nsgx_host INTERFACE "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()
target_link_options(nsgx_host INTERFACE LINKER:-z,relro,-z,now,-z,noexecstack,--gc-sections,--as-needed)

# Enclave code: no host header. The C library adds its own header tree to this.
add_library(nsgx_trusted INTERFACE)
target_link_libraries(nsgx_trusted INTERFACE nsgx_headers)
target_compile_options(nsgx_trusted INTERFACE -nostdinc -fvisibility=hidden -ffunction-sections -fdata-sections
    -U_FORTIFY_SOURCE -fno-sanitize=all $<$<COMPILE_LANGUAGE:C,CXX>:-fstack-protector-strong>
    $<$<COMPILE_LANGUAGE:ASM>:-Wa,--noexecstack>)
# The Rust SGX SDK reads an enclave's own debug information for a backtrace, and crashes on any in DWARF 5.
target_compile_options(nsgx_trusted INTERFACE -gdwarf-4)
