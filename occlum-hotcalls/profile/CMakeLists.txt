# The functions that the list names. They join libsgx_tstdc, which Occlum links, and which gives them to no
# enclave that does not call them.
target_sources(nsgx_libc_core PRIVATE memory.c sockets.c time.c)
nsgx_stage_files(include sgx_occlum_utils.hot)
