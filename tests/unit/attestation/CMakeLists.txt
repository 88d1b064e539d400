add_library(synthetic_amd STATIC synthetic_amd.cpp)
target_link_libraries(synthetic_amd PUBLIC nsgx_certificates)
target_compile_options(synthetic_amd PRIVATE -O0)

nsgx_unit_test(attestation_test
    SOURCES aesm_address_test.cpp fake_guest_kernel.cpp genuine_test.cpp key_service_test.cpp snp_root_test.cpp
        verify_test.cpp verify_tool_test.cpp ../../../aesm-shim/server/listener.cpp
    LIBRARIES nsgx_key_service nsgx_monitor synthetic_amd ${CMAKE_DL_LIBS})
# Compiling the tool's command line again, under the sanitizers, would take longer than all of its libraries.
if(NOT NSGX_VERIFY_PROGRAM)
    set(NSGX_VERIFY_PROGRAM "$<TARGET_FILE:nsgx-verify>")
    add_dependencies(attestation_test nsgx-verify)
endif()
target_compile_definitions(attestation_test PRIVATE NSGX_VERIFY_PROGRAM="${NSGX_VERIFY_PROGRAM}"
    NSGX_C_COMPILER="${CMAKE_C_COMPILER}" NSGX_INCLUDE="${NSGX_SDK_DIR}/include")
# See fake_guest_kernel.hpp.
target_link_options(attestation_test PRIVATE
    LINKER:--wrap=ioctl,--wrap=mkdtemp,--wrap=open,--wrap=__open_2,--wrap=rmdir)
