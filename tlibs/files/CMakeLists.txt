# libsgx_tprotected_fs: the enclave's half of protected files. urts/protected-fs has the app's.

add_library(sgx_tprotected_fs STATIC cache.c cipher.c commit.c host.c open.c stream.c tree.c)
target_link_libraries(sgx_tprotected_fs PRIVATE nsgx_tlibc_headers)
nsgx_edl_header(sgx_tprotected_fs sgx_tprotected_fs trusted)
nsgx_stage_target(lib64 sgx_tprotected_fs)
