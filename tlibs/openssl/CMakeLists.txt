# OpenSSL for enclaves, from the distribution's static libraries, under the names of Intel's SGX SSL. It has a
# folder of its own in the SDK, as Intel's has: in include/, its headers would hide an app's own OpenSSL.

find_file(NSGX_LIBCRYPTO libcrypto.a PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 NO_DEFAULT_PATH)
find_file(NSGX_LIBSSL libssl.a PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 NO_DEFAULT_PATH)
find_path(NSGX_OPENSSL_HEADERS openssl/ssl.h)
find_path(NSGX_OPENSSL_CONFIGURATION openssl/configuration.h)
if(NOT NSGX_LIBCRYPTO OR NOT NSGX_LIBSSL OR NOT NSGX_OPENSSL_HEADERS OR NOT NSGX_OPENSSL_CONFIGURATION)
    message(FATAL_ERROR "OpenSSL 3's static libraries were not found: install libssl-dev, or set NSGX_LIBCRYPTO, "
        "NSGX_LIBSSL, NSGX_OPENSSL_HEADERS and NSGX_OPENSSL_CONFIGURATION")
endif()

set(sgxssl "${NSGX_SDK_DIR}/sgxssl")
file(GLOB headers "${NSGX_OPENSSL_HEADERS}/openssl/*.h" "${NSGX_OPENSSL_CONFIGURATION}/openssl/*.h")
list(FILTER headers EXCLUDE REGEX "/(configuration|e_ostime).h$")
file(COPY ${headers} DESTINATION "${sgxssl}/include/openssl")
file(READ "${NSGX_OPENSSL_CONFIGURATION}/openssl/configuration.h" configuration)
file(CONFIGURE OUTPUT "${sgxssl}/include/openssl/configuration.h" @ONLY CONTENT [[
/* An enclave has no FILE, so OpenSSL's functions that take one are not declared. */
#ifndef OPENSSL_NO_STDIO
#define OPENSSL_NO_STDIO
#endif
@configuration@]])
if(EXISTS "${NSGX_OPENSSL_HEADERS}/openssl/e_ostime.h")
    nsgx_stage_files(sgxssl/include/openssl include/e_ostime.h)
endif()
nsgx_stage_files(sgxssl/include include/sgx_tsgxssl.edl include/sgxssl_file.edl include/tSgxSSL_api.h
    include/tsgxsslio.h)

nsgx_stage_files(lib64/cmake/NestedSGX NestedSGXOpenSSL.cmake)

add_library(nsgx_openssl_headers INTERFACE)
target_include_directories(nsgx_openssl_headers SYSTEM INTERFACE "${sgxssl}/include")

# These files implement other people's prototypes, most of whose parameters mean nothing in an enclave.
add_compile_options(-Wno-unused-parameter)

add_library(nsgx_openssl_cpu OBJECT cpu_features.c)
target_link_libraries(nsgx_openssl_cpu PRIVATE nsgx_tlibc_headers)

add_library(nsgx_openssl_blinding OBJECT blinding.c)
target_link_libraries(nsgx_openssl_blinding PRIVATE nsgx_openssl_headers nsgx_tlibc_headers)

add_library(nsgx_openssl_system STATIC absent.c app_services.c compression.c printing.c random.c)
target_link_libraries(nsgx_openssl_system PRIVATE nsgx_openssl_blinding nsgx_openssl_cpu nsgx_openssl_headers
    nsgx_posix_headers)

set(inputs "${NSGX_SDK_DIR}/lib64/libsgx_tstdc.a" "${NSGX_LIBCRYPTO}" "${NSGX_LIBSSL}")
add_custom_command(OUTPUT "${sgxssl}/lib64/libsgx_tsgxssl_crypto.a" "${sgxssl}/lib64/libsgx_tsgxssl_ssl.a"
    COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${NSGX_TLIBS_TOOLS}"
        "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/pack_sgxssl.py" "${CMAKE_AR}"
        "$<TARGET_FILE:nsgx_openssl_system>" ${inputs} "${sgxssl}/lib64"
    DEPENDS nsgx_openssl_system sgx_tstdc pack_sgxssl.py ${NSGX_TLIBS_TOOL_FILES} ${inputs}
    COMMENT "Making OpenSSL for enclaves" VERBATIM)
add_custom_target(sgx_tsgxssl_crypto ALL DEPENDS "${sgxssl}/lib64/libsgx_tsgxssl_crypto.a")

add_library(sgx_tsgxssl STATIC settings.c)
target_link_libraries(sgx_tsgxssl PRIVATE nsgx_openssl_headers nsgx_tlibc_headers)

add_library(sgx_usgxssl STATIC untrusted/ocalls.c)
target_link_libraries(sgx_usgxssl PRIVATE nsgx_host)
nsgx_stage_target(sgxssl/lib64 sgx_tsgxssl sgx_usgxssl)

# Intel's debug builds have other names.
foreach(library IN ITEMS tsgxssl tsgxssl_crypto tsgxssl_ssl usgxssl)
    nsgx_stage_link(sgxssl/lib64/libsgx_${library}d.a libsgx_${library}.a)
endforeach()
