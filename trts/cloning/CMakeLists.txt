# libnsgx_tclone: linking all of it is an enclave's consent to being cloned.

add_library(nsgx_tclone STATIC freeze.c note.S renew.c)
target_link_libraries(nsgx_tclone PRIVATE nsgx_posix_headers)
nsgx_stage_target(lib64 nsgx_tclone)

# It changes the canary.
set_source_files_properties(renew.c PROPERTIES COMPILE_OPTIONS -fno-stack-protector)
