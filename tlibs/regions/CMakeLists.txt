# A member of libsgx_tservice, which an enclave gets, note and all, only if it calls it.
target_sources(sgx_tservice PRIVATE peer_region.c)
