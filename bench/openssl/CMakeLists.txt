# The app links the very archives that the enclave's OpenSSL is made from.
find_library(SSL_ARCHIVE libssl.a REQUIRED)
find_library(CRYPTO_ARCHIVE libcrypto.a REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CRYPTO REQUIRED QUIET libcrypto)
list(REMOVE_ITEM CRYPTO_STATIC_LIBRARIES crypto)

nsgx_workloads(openssl SOURCES algorithms.c server.c EDL server.edl CONFIG enclave.xml)
target_sources(bench_openssl_enclave PRIVATE enclave.c)
target_link_libraries(bench_openssl_enclave PRIVATE NestedSGX::tsgxssl)
target_sources(bench_openssl PRIVATE handshakes.cpp clients.cpp)
target_link_libraries(bench_openssl PRIVATE NestedSGX::usgxssl "${SSL_ARCHIVE}" "${CRYPTO_ARCHIVE}"
    ${CRYPTO_STATIC_LIBRARIES})
