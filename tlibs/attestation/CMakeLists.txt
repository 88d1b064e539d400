# libsgx_dcap_tvl and libsgx_ttls. Intel's link without OpenSSL, and enclaves may bring their own. So the
# verifier and the parts of OpenSSL that it needs are joined into one object that shows only exports.txt.

get_target_property(core_sources nsgx_verifier NSGX_CORE_SOURCES)
add_library(nsgx_trusted_verifier OBJECT ${core_sources} certificate.c tvl.c)
target_link_libraries(nsgx_trusted_verifier PRIVATE nsgx_openssl_headers nsgx_tlibc_headers)

# A common symbol cannot be hidden until -d has given it room, and lld is dropping that option.
find_program(NSGX_BFD_LINKER ld.bfd REQUIRED)
set(libcrypto "${NSGX_SDK_DIR}/sgxssl/lib64/libsgx_tsgxssl_crypto.a")
add_custom_command(OUTPUT nsgx_verifier.o
    COMMAND "${NSGX_BFD_LINKER}" -r -d -o joined.o $<TARGET_OBJECTS:nsgx_trusted_verifier> "${libcrypto}"
    COMMAND "${CMAKE_OBJCOPY}" "--keep-global-symbols=${CMAKE_CURRENT_SOURCE_DIR}/exports.txt" joined.o
        nsgx_verifier.o
    BYPRODUCTS joined.o
    DEPENDS nsgx_trusted_verifier $<TARGET_OBJECTS:nsgx_trusted_verifier> sgx_tsgxssl_crypto "${libcrypto}"
        exports.txt
    COMMENT "Joining the verifier for enclaves with OpenSSL" COMMAND_EXPAND_LISTS VERBATIM)

add_library(sgx_dcap_tvl STATIC default_policy.c nsgx_verifier.o)
add_library(sgx_ttls STATIC default_policy.c nsgx_verifier.o ttls.c)
nsgx_edl_header(sgx_ttls sgx_ttls trusted)
# Only one of the two may run the command above.
add_dependencies(sgx_ttls sgx_dcap_tvl)
target_link_libraries(sgx_dcap_tvl PRIVATE nsgx_tlibc_headers)
target_link_libraries(sgx_ttls PRIVATE nsgx_tlibc_headers)
nsgx_stage_target(lib64 sgx_dcap_tvl sgx_ttls)
