# Attestation. For an app:
#
#   NestedSGX::verify                                 libnsgx_verify, which needs nothing else of the SDK
#   NestedSGX::dcap_ql, ::quote_ex, ::dcap_quoteverify, ::utls
#
# An enclave links sgx_dcap_tvl or sgx_ttls, and takes the policy that they verify under from a file:
#
#   nsgx_embed_policy(ENCLAVE file.json)

include_guard(GLOBAL)

function(_nsgx_import_attestation name kind file)
    add_library(NestedSGX::${name} ${kind} IMPORTED GLOBAL)
    set_target_properties(NestedSGX::${name} PROPERTIES
        IMPORTED_LOCATION "${NestedSGX_SDK_DIR}/lib64/${file}"
        INTERFACE_INCLUDE_DIRECTORIES "${NestedSGX_SDK_DIR}/include"
        INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

_nsgx_import_attestation(verify SHARED libnsgx_verify.so.1)
_nsgx_import_attestation(dcap_ql SHARED libsgx_dcap_ql.so.1)
_nsgx_import_attestation(quote_ex SHARED libsgx_quote_ex.so.1)
_nsgx_import_attestation(dcap_quoteverify SHARED libsgx_dcap_quoteverify.so.1)
_nsgx_import_attestation(utls STATIC libsgx_utls.a NestedSGX::dcap_ql NestedSGX::dcap_quoteverify)

function(nsgx_embed_policy enclave policy)
    get_property(sdk GLOBAL PROPERTY NSGX_SDK_DIR)
    cmake_path(ABSOLUTE_PATH policy NORMALIZE)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${enclave}.verifier-policy.c")
    # It runs at every build, since the files that a policy names may change too. It leaves a source that is
    # already right untouched.
    add_custom_target(${enclave}_policy
        COMMAND "${sdk}/bin/nsgx-verify" embed --policy "${policy}" -o "${source}.new"
        COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${source}.new" "${source}"
        BYPRODUCTS "${source}" COMMENT "Embedding the policy of ${enclave}" VERBATIM)
    add_dependencies(${enclave} ${enclave}_policy)
    target_sources(${enclave} PRIVATE "${source}")
endfunction()
