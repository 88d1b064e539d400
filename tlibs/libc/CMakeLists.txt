# libsgx_tstdc and its headers: the distribution's musl, with our own code where an enclave differs.

find_path(NSGX_MUSL_INCLUDE_DIR bits/alltypes.h PATHS /usr/include/x86_64-linux-musl NO_DEFAULT_PATH)
find_file(NSGX_MUSL_ARCHIVE libc.a PATHS /usr/lib/x86_64-linux-musl NO_DEFAULT_PATH)
if(NOT NSGX_MUSL_INCLUDE_DIR OR NOT NSGX_MUSL_ARCHIVE)
    message(FATAL_ERROR "musl was not found: install musl-dev, or set NSGX_MUSL_INCLUDE_DIR and NSGX_MUSL_ARCHIVE")
endif()

file(GLOB_RECURSE header_sources CONFIGURE_DEPENDS additions/*.h include/*.h ../glibc/additions/*.h)
add_custom_command(OUTPUT c_headers.stamp
    COMMAND Python3::Interpreter -B "${NSGX_TLIBS_TOOLS}/c_headers.py" "${NSGX_MUSL_INCLUDE_DIR}"
        "${NSGX_SDK_DIR}/include"
    COMMAND "${CMAKE_COMMAND}" -E touch c_headers.stamp
    DEPENDS ${NSGX_TLIBS_TOOL_FILES} ${header_sources} strict-names.txt "${NSGX_MUSL_ARCHIVE}"
    COMMENT "Making the enclave C headers" VERBATIM)
add_custom_target(nsgx_c_header_trees ALL DEPENDS c_headers.stamp)
nsgx_header_tree(nsgx_tlibc_headers tlibc nsgx_c_header_trees)
nsgx_header_tree(nsgx_posix_headers posix/tlibc nsgx_c_header_trees)

add_library(nsgx_libc_core STATIC start.c thread_local.c fatal.c system_calls.c system_call_entry.S clock.c time.c cpuid.c
    sync/wait.c sync/lock.c sync/condition.c sync/shared_lock.c sync/sgx_thread.c
    string/string.c string/sse2.c string/avx2.c
    compat/checked_memory.c compat/checked_narrow.c compat/checked_wide.c compat/checked_format.c
    compat/fortify_string.c compat/fortify_format.c compat/fortify_io.c compat/other_names.c
    compat/floating_point.c)
add_library(nsgx_libc_heap STATIC heap/arena.c heap/cache.c heap/malloc.c heap/sbrk.c)
add_library(nsgx_libc_threads STATIC ../pthread/thread.c ../pthread/mutex.c ../pthread/rwlock.c
    ../pthread/once.c ../pthread/keys.c ../pthread/stack.c ../pthread/semaphore.c)
foreach(part nsgx_libc_core nsgx_libc_heap nsgx_libc_threads)
    target_link_libraries(${part} PRIVATE nsgx_posix_headers)
    target_compile_definitions(${part} PRIVATE _GNU_SOURCE)
    # The compiler must not turn a function's body into a call to that function.
    target_compile_options(${part} PRIVATE -O2 -fno-builtin)
endforeach()
# These run before FS, and so the canary, is set.
set_property(SOURCE string/string.c string/sse2.c string/avx2.c PROPERTY COMPILE_OPTIONS -fno-stack-protector)
set_property(SOURCE string/avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2)

execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-libgcc-file-name OUTPUT_VARIABLE libgcc
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_program(NSGX_OBJDUMP objdump REQUIRED)
set(lib64 "${NSGX_SDK_DIR}/lib64")
add_custom_command(OUTPUT "${lib64}/libsgx_tstdc.a" "${lib64}/libsgx_tcmalloc.a" "${lib64}/libsgx_pthread.a"
    COMMAND Python3::Interpreter -B "${NSGX_TLIBS_TOOLS}/c_library.py" --ar "${CMAKE_AR}" --output "${lib64}"
        --objdump "${NSGX_OBJDUMP}"
        --musl "${NSGX_MUSL_ARCHIVE}" --libgcc "${libgcc}" --core $<TARGET_FILE:nsgx_libc_core>
        --heap $<TARGET_FILE:nsgx_libc_heap> --threads $<TARGET_FILE:nsgx_libc_threads>
    DEPENDS ${NSGX_TLIBS_TOOL_FILES} "${NSGX_MUSL_ARCHIVE}" "${libgcc}" nsgx_libc_core nsgx_libc_heap
        nsgx_libc_threads
    COMMENT "Making libsgx_tstdc.a" VERBATIM)
add_custom_target(sgx_tstdc ALL DEPENDS "${lib64}/libsgx_tstdc.a")
