if(NOT TARGET relay)
    add_subdirectory(../crypto/relay relay)
endif()

nsgx_test(service_test SOURCES attestation_test.cpp sealing_test.cpp LIBRARIES relay_client)
target_compile_definitions(service_test PRIVATE SEALING_SAMPLE="$<TARGET_FILE:sealing>"
    LOCAL_ATTESTATION_SAMPLE="$<TARGET_FILE:local-attestation>")
add_dependencies(service_test sealing local-attestation)

get_target_property(relay_folder relay BINARY_DIR)
set(sign "${NestedSGX_SDK_DIR}/bin/x64/sgx_sign")
set(test_key "${PROJECT_SOURCE_DIR}/data/sealing/signing-key.pem")
set(other_key "${CMAKE_CURRENT_BINARY_DIR}/other-key.pem")
add_custom_command(OUTPUT "${other_key}" COMMAND "${sign}" genkey -out "${other_key}" VERBATIM)
set(relay_configuration "${PROJECT_SOURCE_DIR}/crypto/relay/relay.config.xml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${relay_configuration}")

# relay_variant(NAME KEY [TAG=VALUE...]): the relay enclave, signed again with those settings changed.
function(relay_variant name key)
    file(READ "${relay_configuration}" xml)
    foreach(setting IN LISTS ARGN)
        string(REGEX MATCH "(.*)=(.*)" _ "${setting}")
        set(element "<${CMAKE_MATCH_1}>${CMAKE_MATCH_2}</${CMAKE_MATCH_1}>")
        string(REGEX REPLACE "<${CMAKE_MATCH_1}>[^\n]*" "" xml "${xml}")
        string(REPLACE "</EnclaveConfiguration>" "${element}\n</EnclaveConfiguration>" xml "${xml}")
    endforeach()
    file(CONFIGURE OUTPUT ${name}.xml CONTENT "${xml}")
    add_custom_command(OUTPUT "${relay_folder}/${name}.signed.so"
        COMMAND "${sign}" sign -enclave $<TARGET_FILE:relay> -config ${name}.xml -key "${key}"
            -out "${relay_folder}/${name}.signed.so"
        DEPENDS relay "${key}" "${CMAKE_CURRENT_BINARY_DIR}/${name}.xml" VERBATIM)
    target_sources(service_test PRIVATE "${relay_folder}/${name}.signed.so")
endfunction()

relay_variant(other_signer "${other_key}")
relay_variant(other_build "${test_key}" HeapMaxSize=0x90000)
relay_variant(other_product "${test_key}" ProdID=8)
relay_variant(later_version "${test_key}" ISVSVN=3)
relay_variant(kss "${test_key}" EnableKSS=1 ISVFAMILYID_L=1 ISVEXTPRODID_H=2)
relay_variant(kss_other_family "${test_key}" EnableKSS=1 ISVFAMILYID_L=9 ISVEXTPRODID_H=2)
relay_variant(kss_other_product "${test_key}" EnableKSS=1 ISVFAMILYID_L=1 ISVEXTPRODID_H=2 ProdID=8)
