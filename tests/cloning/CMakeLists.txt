nsgx_add_enclave(sheep EDL sheep.edl SOURCES sheep.c randomness.c regions.c CONFIG sheep.xml CLONEABLE)
target_link_libraries(sheep PRIVATE NestedSGX::tsgxssl)
target_link_options(sheep PRIVATE
    LINKER:--wrap=BN_BLINDING_invert_ex,--wrap=nsgx_tcrypto_BN_BLINDING_invert_ex,--wrap=nsgx_tcrypto_RSA_private_encrypt)

# Its one TCS keeps thread-local objects between calls. It draws nothing, and so needs no OpenSSL.
nsgx_add_enclave(bound_sheep EDL sheep.edl SOURCES sheep.c regions.c CONFIG bound_sheep.xml CLONEABLE)
target_compile_definitions(bound_sheep PRIVATE WITHOUT_RANDOMNESS)

# The same signer's enclave, without the consent to cloning and with another product number.
nsgx_add_enclave(goat EDL sheep.edl SOURCES goat.c regions.c CONFIG goat.xml)

nsgx_add_enclave(keyed_goat EDL sheep.edl SOURCES goat.c regions.c CONFIG goat.xml CLONEABLE)
target_link_libraries(keyed_goat PRIVATE nsgx_tpkeys)
target_link_options(keyed_goat PRIVATE LINKER:--undefined=pkey_alloc)

nsgx_test(cloning_test SOURCES cloning_test.cpp regions_test.cpp snapshots_test.cpp
    ENCLAVES sheep bound_sheep goat keyed_goat)
target_include_directories(cloning_test PRIVATE "${NSGX_SOURCE_DIR}")

if(TARGET cloning)
    add_test(NAME samples.cloning COMMAND cloning)
    set_tests_properties(samples.cloning PROPERTIES ENVIRONMENT NSGX_MODE=isolated
        PASS_REGULAR_EXPRESSION "Pair 1.*got it.*Pair 2.*got it.*Pair 3.*got it")
endif()
