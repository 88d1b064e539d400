nsgx_unit_test(attestation_test
    SOURCES aesm_address_test.cpp fake_guest_kernel.cpp genuine_test.cpp key_service_test.cpp snp_root_test.cpp
        synthetic_amd.cpp verify_test.cpp verify_tool_test.cpp ../../support/process.cpp ../../support/scratch.cpp
        ../../../aesm-shim/server/listener.cpp
    LIBRARIES nsgx_key_service nsgx_monitor ${CMAKE_DL_LIBS})
target_include_directories(attestation_test PRIVATE ../..)
target_compile_definitions(attestation_test PRIVATE NSGX_VERIFY_PROGRAM="$<TARGET_FILE:nsgx-verify>"
    NSGX_C_COMPILER="${CMAKE_C_COMPILER}" NSGX_INCLUDE="${NSGX_SDK_DIR}/include")
# See fake_guest_kernel.hpp.
target_link_options(attestation_test PRIVATE
    LINKER:--wrap=ioctl,--wrap=mkdtemp,--wrap=open,--wrap=__open_2,--wrap=rmdir)
add_dependencies(attestation_test nsgx-verify)
