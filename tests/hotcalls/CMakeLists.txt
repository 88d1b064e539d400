nsgx_add_enclave(hot_enclave EDL hot.edl SOURCES enclave.c CONFIG enclave.xml
    EDL_OPTIONS --hot-calls "${CMAKE_CURRENT_SOURCE_DIR}/profile.list")
target_link_libraries(hot_enclave PRIVATE sgx_tswitchless)
nsgx_add_enclave(profile_enclave EDL profile.edl SOURCES profile_enclave.c POSIX
    EDL_OPTIONS --hot-calls "${NestedSGX_SDK_DIR}/include/sgx_occlum_utils.hot")
nsgx_test(hotcall_tests SOURCES hotcalls_test.cpp profile_test.cpp ENCLAVES hot_enclave profile_enclave
    LIBRARIES "${NestedSGX_SDK_DIR}/lib64/libsgx_uswitchless.a")
