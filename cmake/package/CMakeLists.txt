# How users' builds find the SDK: CMake, Make, pkg-config and the shell.
include(CMakePackageConfigHelpers)

nsgx_stage_files(. environment buildenv.mk "${PROJECT_SOURCE_DIR}/LICENSE")
nsgx_stage_files(lib64/cmake/NestedSGX NestedSGXConfig.cmake NestedSGXEnclave.cmake default.config.xml enclave.lds)
nsgx_stage_files(lib64/cmake/NestedSGX NestedSGXAttestation.cmake NestedSGXCompartment.cmake NestedSGXProgram.cmake)
write_basic_package_version_file("${NSGX_SDK_DIR}/lib64/cmake/NestedSGX/NestedSGXConfigVersion.cmake"
    COMPATIBILITY AnyNewerVersion)

# Debian's CMake does not look in lib64. There must be no lib: configure scripts take it for a 32-bit SDK.
nsgx_stage_link(share/cmake ../lib64/cmake)
# Intel's layout has the run-time libraries in sdk_libs too.
nsgx_stage_link(sdk_libs lib64)

foreach(name IN ITEMS urts uae_service launch epid quote_ex)
    foreach(library IN ITEMS sgx_${name} sgx_${name}_sim)
        configure_file(library.pc.in "${NSGX_SDK_DIR}/pkgconfig/lib${library}.pc" @ONLY)
    endforeach()
endforeach()
