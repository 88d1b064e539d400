add_library(nsgx_quoting STATIC
    attestation_key.cpp quoter.cpp root_of_trust.cpp snp_device.cpp snp_root.cpp snp_tsm.cpp)
target_link_libraries(nsgx_quoting PUBLIC nsgx_certificates)
