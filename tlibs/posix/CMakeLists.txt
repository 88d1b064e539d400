# libnsgx_tposix: the enclave's half of the POSIX layer. It is linked whole, since it replaces weak symbols.

# The names of the system calls, from musl's header.
file(STRINGS "${NSGX_MUSL_INCLUDE_DIR}/bits/syscall.h" names REGEX "^#define __NR_")
list(TRANSFORM names REPLACE "^#define __NR_([a-z0-9_]+)[ \t]+([0-9]+).*" "    [\\2] = \"\\1\",\n")
list(JOIN names "" names)
file(CONFIGURE OUTPUT system_call_names.h CONTENT "static const char system_call_names[][24] = {\n${names}};\n")

add_library(nsgx_tposix STATIC addresses.c clock.c control.c descriptors.c devices.c dispatch.c environment.c
    epoll.c events.c faults.c forwarding.c heap.c host_call.c host_files.c links.c log.c lookup.c memory.c
    messages.c names.c paths.c pinned.c places.c poll.c process.c regions.c replies.c roots.c
    signal_calls.c signals.c sockets.c transfers.c)
target_link_libraries(nsgx_tposix PRIVATE nsgx_posix_headers)
target_compile_definitions(nsgx_tposix PRIVATE _GNU_SOURCE)
nsgx_edl_header(nsgx_tposix nsgx_posix trusted)
target_include_directories(nsgx_tposix PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
nsgx_stage_target(lib64 nsgx_tposix)

add_subdirectory(private)
