# Building with only the tools, flags and library names of Intel's SDK, so that any SDK can be measured.
include_guard(GLOBAL)

set(bench_key "${CMAKE_CURRENT_BINARY_DIR}/key.pem")
if(NOT EXISTS "${bench_key}")
    execute_process(COMMAND "${NestedSGX_SDK_DIR}/bin/x64/sgx_sign" genkey -out "${bench_key}" COMMAND_ERROR_IS_FATAL ANY)
endif()

# bench_sign(APP SDK ENCLAVE NAME THREADS STACK HEAP) signs the target ENCLAVE once more, in that shape, and
# gives APP the file's path as the macro ENCLAVE_<NAME>.
function(bench_sign app sdk enclave name threads stack heap)
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/${app}.${name}")
    file(CONFIGURE OUTPUT "${stem}.xml" CONTENT "<EnclaveConfiguration><TCSNum>${threads}</TCSNum>
<StackMaxSize>${stack}</StackMaxSize><HeapMaxSize>${heap}</HeapMaxSize></EnclaveConfiguration>\n")
    add_custom_command(OUTPUT "${stem}.signed.so"
        COMMAND "${sdk}/bin/x64/sgx_sign" sign -enclave $<TARGET_FILE:${enclave}> -config "${stem}.xml"
            -key "${bench_key}" -out "${stem}.signed.so"
        DEPENDS ${enclave} "${stem}.xml" "${sdk}/bin/x64/sgx_sign" VERBATIM)
    target_sources(${app} PRIVATE "${stem}.signed.so")
    string(TOUPPER "ENCLAVE_${name}" macro)
    string(REGEX REPLACE "([\\\"])" "\\\\\\1" literal "${stem}.signed.so")
    target_compile_definitions(${app} PRIVATE "${macro}=\"${literal}\"")
endfunction()

# bench_build_on(APP SDK SUFFIX EDL file APP file... ENCLAVE file...) makes APP and the unsigned APP_enclave.
# SUFFIX is _sim or empty.
function(bench_build_on app sdk suffix)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "EDL" "APP;ENCLAVE")
    cmake_path(ABSOLUTE_PATH arg_EDL)
    cmake_path(GET arg_EDL STEM stem)
    set(generated "${CMAKE_CURRENT_BINARY_DIR}/${app}.edge")
    set(edge "${generated}/${stem}")
    file(MAKE_DIRECTORY "${generated}")
    add_custom_command(OUTPUT "${edge}_t.h" "${edge}_t.c" "${edge}_u.h" "${edge}_u.c"
        COMMAND "${sdk}/bin/x64/sgx_edger8r" "${arg_EDL}" --search-path "${sdk}/include"
        WORKING_DIRECTORY "${generated}" DEPENDS "${arg_EDL}" "${sdk}/bin/x64/sgx_edger8r" VERBATIM)

    add_executable(${app}_enclave ${arg_ENCLAVE} "${edge}_t.c")
    target_include_directories(${app}_enclave PRIVATE . "${generated}")
    target_include_directories(${app}_enclave SYSTEM PRIVATE "${sdk}/include" "${sdk}/include/tlibc")
    target_compile_options(${app}_enclave PRIVATE -nostdinc -fpie -fvisibility=hidden -fstack-protector)
    target_link_directories(${app}_enclave PRIVATE "${sdk}/lib64")
    target_link_libraries(${app}_enclave PRIVATE "-Wl,--whole-archive,-lsgx_trts${suffix},--no-whole-archive"
        "-Wl,--start-group,-lsgx_tstdc,-lsgx_tcxx,-lsgx_tcrypto,-lsgx_tservice${suffix},--end-group")
    target_link_options(${app}_enclave PRIVATE -nostdlib -nodefaultlibs -nostartfiles
        "LINKER:-Bstatic,-Bsymbolic,--no-undefined,-pie,-eenclave_entry,--export-dynamic,--defsym,__ImageBase=0"
        "LINKER:--gc-sections")
    file(GLOB archives "${sdk}/lib64/libsgx_t*.a")
    set_target_properties(${app}_enclave PROPERTIES SKIP_BUILD_RPATH ON LINK_DEPENDS "${archives}")

    add_executable(${app} ${arg_APP} "${edge}_u.c")
    add_dependencies(${app} ${app}_enclave)
    target_include_directories(${app} PRIVATE . "${generated}")
    target_include_directories(${app} SYSTEM PRIVATE "${sdk}/include")
    target_link_directories(${app} PRIVATE "${sdk}/lib64")
    target_link_libraries(${app} PRIVATE bench_portable sgx_urts${suffix})
    if(suffix)
        # It holds the simulator's own dependencies too, and LD_LIBRARY_PATH must not bring in another SDK's.
        target_link_options(${app} PRIVATE LINKER:--disable-new-dtags)
    else()
        # The real library is the system's. The SDK has only a stand-in to link with.
        set_target_properties(${app} PROPERTIES SKIP_BUILD_RPATH ON)
    endif()
endfunction()
