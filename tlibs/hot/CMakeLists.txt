# Members of libsgx_tstdc, which an enclave gets only if it calls them.
target_sources(nsgx_libc_core PRIVATE clock.c pool.c sockets.c)
