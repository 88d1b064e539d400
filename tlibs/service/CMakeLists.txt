# libsgx_tservice: reports, keys, sealing, local attestation and the placement of secrets.

add_library(sgx_tservice STATIC dh_protocol.c dh_session.c report.c seal.c seal_hints.c secure_align.c
    session_key.c verify_report.c)
target_link_libraries(sgx_tservice PRIVATE nsgx_tlibc_headers)
nsgx_stage_target(lib64 sgx_tservice)
nsgx_stage_link(lib64/libsgx_tservice_sim.a libsgx_tservice.a)
