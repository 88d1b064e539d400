if(NOT TARGET relay)
    add_subdirectory(relay)
endif()

# Without garbage collection, as Intel's Makefiles link.
nsgx_add_enclave(sealing_only EDL sealing_only.edl SOURCES sealing_only.c CONFIG sealing_only.config.xml)
target_link_options(sealing_only PRIVATE LINKER:--no-gc-sections)

nsgx_add_enclave(openssl_user EDL tls.edl SOURCES tls.c CONFIG tls.config.xml EDL_PATH "${NestedSGX_SGXSSL_EDL_PATH}")
target_link_libraries(openssl_user PRIVATE NestedSGX::tsgxssl)

set(NSGX_CRYPTO_VECTORS /usr/lib/python3/dist-packages/cryptography_vectors CACHE PATH
    "The folder of the Python package cryptography_vectors")
nsgx_test(crypto_test SOURCES agreement_test.cpp care_test.cpp known_answers_test.cpp linking_test.cpp
    ENCLAVES sealing_only openssl_user LIBRARIES relay_client NestedSGX::usgxssl)
target_compile_definitions(crypto_test PRIVATE VECTOR_FOLDER="${NSGX_CRYPTO_VECTORS}")
