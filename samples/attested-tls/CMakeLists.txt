cmake_minimum_required(VERSION 3.22)
project(attested_tls C)

find_package(NestedSGX REQUIRED)
find_package(OpenSSL 3 REQUIRED)

nsgx_add_enclave(tls_enclave EDL keeper.edl SOURCES enclave.c EDL_PATH ${NestedSGX_SGXSSL_EDL_PATH})
target_link_libraries(tls_enclave PRIVATE sgx_ttls NestedSGX::tsgxssl)

add_executable(tls_server server.c)
nsgx_link_enclave(tls_server tls_enclave)
target_link_libraries(tls_server PRIVATE NestedSGX::utls NestedSGX::usgxssl)

add_executable(tls_client client.c)
target_link_libraries(tls_client PRIVATE NestedSGX::verify OpenSSL::SSL)
