# libsgx_tcrypto: our wrappers, packed with private copies of the parts of OpenSSL and BearSSL that they use.

include(../../cmake/BearSSL.cmake)

add_library(nsgx_crypto_wrappers STATIC aes.c bearssl_sha256.c cmac.c ctr.c ecdsa.c gcm.c hmac.c openssl_core.c
    openssl_memory.c p256.c rsa_cache.c rsa_crt.c rsa_factor.c rsa_key.c rsa_oaep.c rsa_sign.c secret.c sha.c)
target_link_libraries(nsgx_crypto_wrappers PRIVATE nsgx_openssl_blinding nsgx_openssl_cpu nsgx_openssl_headers
    nsgx_tlibc_headers)
target_include_directories(nsgx_crypto_wrappers SYSTEM PRIVATE "${NSGX_BEARSSL_HEADERS}")
# The interfaces that OpenSSL 3 deprecates are the ones that work without providers.
target_compile_definitions(nsgx_crypto_wrappers PRIVATE OPENSSL_SUPPRESS_DEPRECATED OPENSSL_NO_FILENAMES)
target_compile_options(nsgx_crypto_wrappers PRIVATE -Wno-unused-parameter)

set(archive "${NSGX_SDK_DIR}/lib64/libsgx_tcrypto.a")
add_custom_command(OUTPUT "${archive}"
    COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${NSGX_TLIBS_TOOLS}"
        "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/pack_tcrypto.py" "${CMAKE_AR}" "${CMAKE_C_COMPILER}"
        "$<TARGET_FILE:nsgx_crypto_wrappers>" "${NSGX_LIBCRYPTO}" "${NSGX_LIBBEARSSL}" "${archive}"
    DEPENDS nsgx_crypto_wrappers pack_tcrypto.py ${NSGX_TLIBS_TOOL_FILES} "${NSGX_LIBCRYPTO}" "${NSGX_LIBBEARSSL}"
    COMMENT "Making libsgx_tcrypto.a" VERBATIM)
add_custom_target(sgx_tcrypto ALL DEPENDS "${archive}")
