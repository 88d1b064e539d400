add_library(sgx_uprotected_fs STATIC files.c)
target_link_libraries(sgx_uprotected_fs PRIVATE nsgx_host)
# A program may put the archive in one shared library and its OCALL table in another.
set_source_files_properties(files.c PROPERTIES COMPILE_OPTIONS -fvisibility=default)
nsgx_edl_header(sgx_uprotected_fs sgx_tprotected_fs untrusted)
nsgx_stage_target(lib64 sgx_uprotected_fs)
