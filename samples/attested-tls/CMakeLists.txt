cmake_minimum_required(VERSION 3.22)
project(attested_tls C)

find_package(NestedSGX REQUIRED)
find_package(OpenSSL 3 REQUIRED)
set(sgxssl "${NestedSGX_SDK_DIR}/sgxssl")

nsgx_add_enclave(tls_enclave EDL keeper.edl SOURCES enclave.c EDL_PATH "${sgxssl}/include")
target_compile_options(tls_enclave PRIVATE "-isystem${sgxssl}/include")
target_link_directories(tls_enclave PRIVATE "${sgxssl}/lib64")
target_link_libraries(tls_enclave PRIVATE sgx_ttls sgx_tsgxssl_ssl sgx_tsgxssl_crypto)

add_executable(tls_server server.c)
nsgx_link_enclave(tls_server tls_enclave)
target_link_libraries(tls_server PRIVATE NestedSGX::utls "${sgxssl}/lib64/libsgx_usgxssl.a")

add_executable(tls_client client.c)
target_link_libraries(tls_client PRIVATE NestedSGX::verify OpenSSL::SSL)
