find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

nsgx_add_enclave(legacy_enclave EDL legacy.edl SOURCES enclave.c)
target_link_libraries(legacy_enclave PRIVATE sgx_tkey_exchange)
target_link_libraries(legacy_enclave_proxies PUBLIC sgx_uae_service)

nsgx_test(legacy_test SOURCES key_exchange_test.cpp refusal_test.cpp ENCLAVES legacy_enclave
    LIBRARIES sgx_ukey_exchange sgx_uae_service OpenSSL::Crypto ${CMAKE_DL_LIBS})
