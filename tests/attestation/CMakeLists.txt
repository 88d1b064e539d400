find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

# The same code, with a policy and without one.
foreach(name attesting attesting_closed)
    nsgx_add_enclave(${name} EDL prover.edl SOURCES prover.c CONFIG prover.xml)
    target_link_libraries(${name} PRIVATE sgx_dcap_tvl sgx_ttls)
endforeach()
nsgx_embed_policy(attesting policy.json)

include(../rust/Cargo.cmake)
set(cargo_output "${CMAKE_CURRENT_BINARY_DIR}/cargo")
set(cargo_manifest "${CMAKE_CURRENT_SOURCE_DIR}/crates/Cargo.toml")
if(cargo)
    # Ahead of the test, whose time limit it would use up. If it fails, as it does offline, that test says why.
    add_custom_target(attestation_crates ALL
        COMMAND "${cargo}" build --quiet --locked --manifest-path "${cargo_manifest}" --target-dir "${cargo_output}"
            || "${CMAKE_COMMAND}" -E true
        COMMENT "Building Fortanix's AESM client" VERBATIM)
endif()

nsgx_test(attestation_test SOURCES aesm_test.cpp quoting_test.cpp verifying_test.cpp ENCLAVES attesting
    LIBRARIES NestedSGX::utls NestedSGX::quote_ex NestedSGX::verify OpenSSL::Crypto)
add_dependencies(attestation_test attesting_closed_signed prover tls_client tls_server)
target_compile_definitions(attestation_test PRIVATE
    CLOSED_ENCLAVE="$<TARGET_PROPERTY:attesting_closed,NSGX_SIGNED_FILE>"
    PROVER_SAMPLE="$<TARGET_FILE:prover>"
    TLS_CLIENT="$<TARGET_FILE:tls_client>" TLS_SERVER="$<TARGET_FILE:tls_server>"
    TLS_ENCLAVE="$<TARGET_PROPERTY:tls_enclave,NSGX_SIGNED_FILE>"
    CARGO_PROGRAM="${cargo}" CARGO_OUTPUT="${cargo_output}" CARGO_MANIFEST="${cargo_manifest}")
