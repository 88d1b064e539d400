nsgx_add_enclave(tpm_vault EDL vault.edl SOURCES vault.c)
target_link_libraries(tpm_vault PRIVATE sgx_dcap_tvl)
nsgx_embed_policy(tpm_vault ../data/tpm/policy.json)

nsgx_test(tpm_test SOURCES tpm_test.cpp ENCLAVES tpm_vault
    LIBRARIES NestedSGX::dcap_ql NestedSGX::dcap_quoteverify NestedSGX::verify)
add_dependencies(tpm_test prover)
target_compile_definitions(tpm_test PRIVATE PROVER_SAMPLE="$<TARGET_FILE:prover>")
