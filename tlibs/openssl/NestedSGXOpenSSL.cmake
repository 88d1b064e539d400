# OpenSSL in an enclave:
#
#   NestedSGX::tsgxssl            libssl, libcrypto and their headers, for the enclave
#   NestedSGX::usgxssl            the OCALLs of sgx_tsgxssl.edl, for the app
#   NestedSGX_SGXSSL_EDL_PATH     the folder of that EDL file, for nsgx_add_enclave's EDL_PATH

set(NestedSGX_SGXSSL_EDL_PATH "${NestedSGX_SDK_DIR}/sgxssl/include")

if(NOT TARGET NestedSGX::tsgxssl)
    set(_nsgx_prefix "${NestedSGX_SDK_DIR}/sgxssl/lib64/libsgx_")
    add_library(NestedSGX::tsgxssl INTERFACE IMPORTED GLOBAL)
    set_target_properties(NestedSGX::tsgxssl PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${NestedSGX_SDK_DIR}/sgxssl/include"
        INTERFACE_LINK_LIBRARIES "${_nsgx_prefix}tsgxssl.a;${_nsgx_prefix}tsgxssl_ssl.a;${_nsgx_prefix}tsgxssl_crypto.a")

    # Asked for up front, since the proxies that need it may come later on the link line.
    add_library(NestedSGX::usgxssl INTERFACE IMPORTED GLOBAL)
    set_target_properties(NestedSGX::usgxssl PROPERTIES
        INTERFACE_LINK_OPTIONS "LINKER:--undefined=u_sgxssl_ftime"
        INTERFACE_LINK_LIBRARIES "${_nsgx_prefix}usgxssl.a")
    unset(_nsgx_prefix)
endif()
