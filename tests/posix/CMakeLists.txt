set(sources program/files.c program/main.c program/process.c program/signals.c program/sockets.c)
add_executable(posix_native ${sources})
nsgx_add_program(posix_enclosed SOURCES ${sources} POLICY program/policy.json)
nsgx_add_program(posix_batched SOURCES ${sources} POLICY program/batching.json)

nsgx_add_enclave(posix_probe EDL probe.edl SOURCES probe.c POLICY ../data/posix/policy-v1.json)
nsgx_add_enclave(posix_bare EDL probe.edl SOURCES probe.c POSIX_LAYER)
foreach(target posix_native posix_enclosed posix_batched posix_probe posix_bare)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
endforeach()

nsgx_test(posix_test SOURCES policy_test.cpp behaviour_test.cpp ENCLAVES posix_probe)
# The tests stand between the enclave and libnsgx_uposix, to lie and to keep it off the network.
target_link_options(posix_test PRIVATE LINKER:--wrap=nsgx_posix_serve)
target_include_directories(posix_test PRIVATE "${NSGX_SOURCE_DIR}")
target_compile_definitions(posix_test PRIVATE NATIVE="$<TARGET_FILE:posix_native>"
    ENCLOSED="$<TARGET_FILE:posix_enclosed>" BATCHED="$<TARGET_FILE:posix_batched>"
    BARE="$<TARGET_PROPERTY:posix_bare,NSGX_SIGNED_FILE>")
add_dependencies(posix_test posix_native posix_enclosed posix_batched posix_bare_signed)
