# nsgx_add_compartment(ENCLAVE NAME SOURCES file... [POSIX])
#
#   Links the compartment NAME, which the enclave's EDL declares, with a C library of its own, and puts it into
#   the enclave. Call it in the folder that called nsgx_add_enclave. ENCLAVE_NAME is an ordinary target: give it
#   definitions, include folders and static libraries as usual.

include_guard(GLOBAL)

function(nsgx_add_compartment enclave compartment)
    cmake_parse_arguments(PARSE_ARGV 2 arg "POSIX" "" "SOURCES")
    if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR NOT TARGET ${enclave}_edge
            OR NOT compartment MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
        message(FATAL_ERROR "usage: nsgx_add_compartment(enclave name SOURCES file... [POSIX]), after nsgx_add_enclave")
    endif()
    get_property(sdk GLOBAL PROPERTY NSGX_SDK_DIR)
    get_target_property(edl ${enclave} NSGX_EDL)
    get_target_property(edl_options ${enclave} NSGX_EDL_OPTIONS)
    cmake_path(GET edl PARENT_PATH edl_folder)
    cmake_path(GET edl STEM LAST_ONLY stem)
    set(name ${enclave}_${compartment})
    set(generated "${CMAKE_CURRENT_BINARY_DIR}/${name}.edge")
    set(edge "${generated}/${stem}")
    file(MAKE_DIRECTORY "${generated}")
    add_custom_command(OUTPUT "${edge}_t.h" "${edge}_t.c"
        COMMAND "${sdk}/bin/x64/sgx_edger8r" "${edl}" ${edl_options} --compartment ${compartment}
            --trusted-dir "${generated}" --depfile "${edge}.d"
        DEPENDS "${edl}" "${sdk}/bin/x64/sgx_edger8r" DEPFILE "${edge}.d"
        COMMENT "Generating the gates of ${name}" VERBATIM)

    add_executable(${name} ${arg_SOURCES} "${edge}_t.c")
    target_include_directories(${name} PRIVATE "${generated}" "${edl_folder}")
    if(arg_POSIX)
        _nsgx_set_trusted_flags(${name} "${sdk}/include/posix")
    else()
        _nsgx_set_trusted_flags(${name} "${sdk}/include")
    endif()
    # Or a large frame could step over the guard, into the compartment's data or another thread's stack.
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-fstack-clash-protection>)
    target_link_options(${name} PRIVATE
        "LINKER:--entry=nsgx_compartment_entry,--no-dynamic-linker,-z,norelro,-z,separate-code"
        "LINKER:--whole-archive,-lnsgx_compartment,--no-whole-archive,--start-group")
    set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS "${sdk}/lib64/libnsgx_compartment.a")

    # objcopy names the symbols after the file. Debug information would put folders' names into MRENCLAVE.
    add_custom_command(OUTPUT "${generated}/${compartment}.o" BYPRODUCTS "${generated}/${compartment}.compartment"
        COMMAND "${CMAKE_OBJCOPY}" --strip-debug $<TARGET_FILE:${name}> ${compartment}.compartment
        COMMAND "${CMAKE_OBJCOPY}" -I binary -O elf64-x86-64
            --rename-section .data=.rodata,alloc,load,readonly,data,contents ${compartment}.compartment ${compartment}.o
        WORKING_DIRECTORY "${generated}" DEPENDS ${name} COMMENT "Packing ${name}" VERBATIM)
    target_sources(${enclave} PRIVATE "${generated}/${compartment}.o")
endfunction()
