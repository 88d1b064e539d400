# The relay enclave, and the library `relay_client` that calls it. tests/service uses them too.

find_package(OpenSSL 3 REQUIRED)

nsgx_add_enclave(relay EDL relay.edl SOURCES relay.c observer.c rsa_probe.c CONFIG relay.config.xml
    KEY "${PROJECT_SOURCE_DIR}/data/sealing/signing-key.pem")
target_link_options(relay PRIVATE LINKER:--wrap=malloc,--wrap=free
    LINKER:--wrap=nsgx_rsa_factor,--wrap=nsgx_tcrypto_RSA_sign,--wrap=nsgx_tcrypto_RSA_private_encrypt)
target_compile_definitions(relay PRIVATE WITH_RSA_PROBE)

nsgx_add_enclave(relay_old_processor EDL relay.edl SOURCES relay.c observer.c old_processor.c
    CONFIG relay.config.xml)
target_link_options(relay_old_processor PRIVATE LINKER:--wrap=malloc,--wrap=free,--wrap=nsgx_cpuid)

add_library(relay_client STATIC relay.cpp host_openssl.cpp)
target_include_directories(relay_client PUBLIC .)
target_compile_definitions(relay_client PRIVATE ENCLAVE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(relay_client PUBLIC OpenSSL::SSL)
nsgx_link_enclave(relay_client relay)
add_dependencies(relay_client relay_old_processor_signed)
