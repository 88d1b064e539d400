# Only the headers: tpm.cpp loads the libraries if a TPM is used.
find_package(PkgConfig REQUIRED)
pkg_check_modules(TSS2 REQUIRED tss2-esys tss2-mu tss2-rc tss2-tctildr)

add_library(nsgx_quoting STATIC attestation_key.cpp quoter.cpp root_of_trust.cpp secret_file.cpp snp_device.cpp
    snp_root.cpp snp_tsm.cpp tpm.cpp tpm_root.cpp tpm_sealing.cpp)
target_include_directories(nsgx_quoting SYSTEM PUBLIC ${TSS2_INCLUDE_DIRS})
target_link_libraries(nsgx_quoting PUBLIC nsgx_certificates ${CMAKE_DL_LIBS})
