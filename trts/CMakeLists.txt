add_library(sgx_trts STATIC entry.S aex_notify.c bounds.c calls.c channel.c crash.c exceptions.c image.c layout.c lifetime.c
    lock.c peaks.c processor.c reserved_memory.c spans.c spawn.c stacks.c threads.c user_region.c clone_state.c)
target_link_libraries(sgx_trts PRIVATE nsgx_posix_headers)
nsgx_stage_target(lib64 sgx_trts)
nsgx_stage_link(lib64/libsgx_trts_sim.a libsgx_trts.a)

add_subdirectory(cloning)

# These run before FS, and so the canary, is set, or while it changes.
set_source_files_properties(bounds.c calls.c channel.c crash.c exceptions.c image.c layout.c lifetime.c peaks.c processor.c threads.c
    PROPERTIES COMPILE_OPTIONS "-O2;-fno-stack-protector")

# A handler for loaded code gets that code's FS and vector registers as they were.
set_property(SOURCE exceptions.c lock.c APPEND PROPERTY COMPILE_OPTIONS -fno-stack-protector -mgeneral-regs-only)
