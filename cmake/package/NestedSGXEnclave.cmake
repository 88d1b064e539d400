# nsgx_add_enclave(NAME EDL file SOURCES file...
#                  [CONFIG file.xml] [KEY file.pem] [POSIX] [POSIX_LAYER] [POLICY file.json] [CLONEABLE]
#                  [EDL_PATH folder...] [EDL_OPTIONS flag...] [SIGN_OPTIONS flag...])
#
#   Makes NAME.signed.so in the current build folder and prints its MRENCLAVE. NAME is an ordinary target:
#   give it definitions, include folders and static libraries as usual. POSIX selects the headers that
#   declare all of musl, in place of those with only Intel's names. POSIX_LAYER also gives the enclave
#   files, sockets and clocks, as far as its POLICY allows; a POLICY implies it. CLONEABLE lets
#   the app copy the running enclave with nsgx_clone_enclave.
#
# nsgx_link_enclave(APP NAME...)
#
#   Gives APP each enclave's proxies, libsgx_urts, and the macro NSGX_ENCLAVE_<NAME>: the signed file's path.

include_guard(GLOBAL)

function(_nsgx_development_key result)
    get_property(sdk GLOBAL PROPERTY NSGX_SDK_DIR)
    set(key "${CMAKE_BINARY_DIR}/nsgx-development-key.pem")
    if(NOT EXISTS "${key}")
        execute_process(COMMAND "${sdk}/bin/x64/sgx_sign" genkey -out "${key}" COMMAND_ERROR_IS_FATAL ANY)
        message(NOTICE "NestedSGX: no KEY was given, so a development key was made: ${key}\n"
            "  Data sealed to its MRSIGNER cannot be opened once it is deleted. Pass KEY for anything that must last.")
    endif()
    set(${result} "${key}" PARENT_SCOPE)
endfunction()

# Deferred, so that the C library follows whatever the user links later. As a target it also follows what
# those libraries link in turn; a bare flag would come before them.
function(_nsgx_link_runtime name)
    if(NOT TARGET _nsgx_runtime)
        add_library(_nsgx_runtime INTERFACE IMPORTED GLOBAL)
        set_property(TARGET _nsgx_runtime PROPERTY INTERFACE_LINK_LIBRARIES
            "-Wl,-lnsgx_tcompartments,-lnsgx_tpkeys,-lsgx_tstdc,-lsgx_tcxx,-lsgx_pthread,-lsgx_tservice,-lsgx_tcrypto,-lsgx_tprotected_fs,--end-group")
    endif()
    set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES _nsgx_runtime)
endfunction()

# For an enclave or a compartment. The caller adds the runtime, and opens the group of libraries.
function(_nsgx_set_trusted_flags name headers)
    get_property(sdk GLOBAL PROPERTY NSGX_SDK_DIR)
    # The header trees are options, not include folders, so that the proxies can share the target's folders.
    # No folder's name may reach a loaded byte, or MRENCLAVE would depend on where the enclave was built.
    target_compile_options(${name} PRIVATE -fvisibility=hidden -ffunction-sections -fdata-sections
        -fstack-protector-strong -U_FORTIFY_SOURCE -fno-sanitize=all
        "-fmacro-prefix-map=${CMAKE_SOURCE_DIR}=." "-fmacro-prefix-map=${CMAKE_BINARY_DIR}=."
        "-fmacro-prefix-map=${sdk}=sgxsdk"
        "$<IF:$<C_COMPILER_ID:GNU>,-nostdinc,-nostdlibinc>"
        "$<$<COMPILE_LANGUAGE:CXX>:-isystem${headers}/libcxx>" "-isystem${headers}/tlibc" "-isystem${sdk}/include"
        "$<$<C_COMPILER_ID:GNU>:-iwithprefixinclude>")
    target_link_directories(${name} PRIVATE "${sdk}/lib64")
    target_link_options(${name} PRIVATE -nostdlib -pie -fno-sanitize=all
        "LINKER:-Bstatic,-Bsymbolic,--no-undefined,--gc-sections,--build-id=none,--eh-frame-hdr,-z,now,-z,noexecstack")
    file(GLOB archives "${sdk}/lib64/libsgx_t*.a" "${sdk}/lib64/libsgx_pthread.a" "${sdk}/lib64/libnsgx_tpkeys.a"
        "${sdk}/lib64/libnsgx_tcompartments.a")
    set_target_properties(${name} PROPERTIES SUFFIX .so POSITION_INDEPENDENT_CODE ON SKIP_BUILD_RPATH ON
        LINK_SEARCH_START_STATIC ON LINK_SEARCH_END_STATIC ON LINK_DEPENDS "${archives}")
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL _nsgx_link_runtime ${name})")
endfunction()

function(_nsgx_set_enclave_flags name headers)
    set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/enclave.lds")
    _nsgx_set_trusted_flags(${name} "${headers}")
    target_link_options(${name} PRIVATE "LINKER:--entry=enclave_entry,--export-dynamic,--defsym,__ImageBase=0,-z,relro"
        "SHELL:-Xlinker \"--version-script=${exports}\""
        "LINKER:--whole-archive,-lsgx_trts,--no-whole-archive,--start-group")
    set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS "${exports}")
endfunction()

function(_nsgx_link_posix_layer name policy)
    get_property(sdk GLOBAL PROPERTY NSGX_SDK_DIR)
    target_link_options(${name} PRIVATE "LINKER:--whole-archive,-lnsgx_tposix,--no-whole-archive")
    set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS "${sdk}/lib64/libnsgx_tposix.a")
    if(policy)
        cmake_path(ABSOLUTE_PATH policy NORMALIZE)
        set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.policy.c")
        add_custom_command(OUTPUT "${source}" COMMAND "${sdk}/bin/nsgx" policy "${policy}" --source "${source}"
            DEPENDS "${policy}" "${sdk}/bin/nsgx" COMMENT "Compiling the policy of ${name}" VERBATIM)
        target_sources(${name} PRIVATE "${source}")
    endif()
endfunction()

function(nsgx_add_enclave name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "CLONEABLE;POSIX;POSIX_LAYER" "EDL;CONFIG;KEY;POLICY" "SOURCES;EDL_PATH;EDL_OPTIONS;SIGN_OPTIONS")
    if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT arg_EDL OR NOT arg_SOURCES)
        message(FATAL_ERROR "usage: nsgx_add_enclave(${name} EDL file SOURCES file... [CONFIG file] [KEY file])")
    endif()
    if(NOT CMAKE_C_COMPILER_LOADED)
        message(FATAL_ERROR "nsgx_add_enclave needs the C language for the generated bridges: add C to project()")
    endif()
    get_property(sdk GLOBAL PROPERTY NSGX_SDK_DIR)
    if(NOT arg_CONFIG)
        set(arg_CONFIG "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/default.config.xml")
    endif()
    if(NOT arg_KEY)
        _nsgx_development_key(arg_KEY)
    endif()
    foreach(file arg_EDL arg_CONFIG arg_KEY)
        cmake_path(ABSOLUTE_PATH ${file} NORMALIZE)
    endforeach()

    if(arg_POSIX_LAYER OR arg_POLICY)
        set(arg_POSIX_LAYER ON)
        set(arg_POSIX ON)
        list(APPEND arg_EDL_OPTIONS --import nsgx_posix.edl)
    endif()

    cmake_path(GET arg_EDL PARENT_PATH edl_folder)
    cmake_path(GET arg_EDL STEM LAST_ONLY stem)
    set(search_path)
    foreach(folder IN LISTS edl_folder arg_EDL_PATH ITEMS "${sdk}/include")
        cmake_path(ABSOLUTE_PATH folder NORMALIZE)
        list(APPEND search_path --search-path "${folder}")
    endforeach()
    set(generated "${CMAKE_CURRENT_BINARY_DIR}/${name}.edge")
    set(edge "${generated}/${stem}")
    file(MAKE_DIRECTORY "${generated}")
    # In the depfile's order, or Ninja takes the files for stale at every build.
    add_custom_command(OUTPUT "${edge}_t.h" "${edge}_t.c" "${edge}_u.h" "${edge}_u.c"
        COMMAND "${sdk}/bin/x64/sgx_edger8r" "${arg_EDL}" ${search_path} ${arg_EDL_OPTIONS}
            --trusted-dir "${generated}" --untrusted-dir "${generated}" --depfile "${edge}.d"
        DEPENDS "${arg_EDL}" "${sdk}/bin/x64/sgx_edger8r" DEPFILE "${edge}.d"
        COMMENT "Generating the edge routines of ${name}" VERBATIM)
    add_custom_target(${name}_edge DEPENDS "${edge}_t.c")

    add_executable(${name} ${arg_SOURCES} "${edge}_t.c")
    target_include_directories(${name} PRIVATE "${generated}" "${edl_folder}")
    set_target_properties(${name} PROPERTIES NSGX_EDL "${arg_EDL}" NSGX_EDL_OPTIONS "${search_path};${arg_EDL_OPTIONS}")
    if(arg_POSIX)
        _nsgx_set_enclave_flags(${name} "${sdk}/include/posix")
    else()
        _nsgx_set_enclave_flags(${name} "${sdk}/include")
    endif()

    if(arg_POSIX_LAYER)
        _nsgx_link_posix_layer(${name} "${arg_POLICY}")
    endif()

    if(arg_CLONEABLE)
        if(arg_POSIX_LAYER)
            message(FATAL_ERROR "${name} cannot be CLONEABLE: copies would share the POSIX layer's descriptors")
        endif()
        target_link_options(${name} PRIVATE "LINKER:--whole-archive,-lnsgx_tclone,--no-whole-archive")
        set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS "${sdk}/lib64/libnsgx_tclone.a")
    endif()

    set(signed "${CMAKE_CURRENT_BINARY_DIR}/${name}.signed.so")
    add_custom_command(OUTPUT "${signed}"
        COMMAND "${sdk}/bin/x64/sgx_sign" sign -enclave $<TARGET_FILE:${name}> -config "${arg_CONFIG}"
            -key "${arg_KEY}" -out "${signed}" -print-mrenclave ${arg_SIGN_OPTIONS}
        DEPENDS ${name} "${arg_CONFIG}" "${arg_KEY}" "${sdk}/bin/x64/sgx_sign"
        COMMENT "Signing ${name}.signed.so" VERBATIM)
    add_custom_target(${name}_signed ALL DEPENDS "${signed}")
    set_target_properties(${name} PROPERTIES NSGX_SIGNED_FILE "${signed}")

    add_library(${name}_proxies STATIC EXCLUDE_FROM_ALL "${edge}_u.c")
    set_target_properties(${name}_proxies PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${name}_proxies PUBLIC "${generated}" "${edl_folder}"
        PRIVATE "$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>")
    target_link_libraries(${name}_proxies PUBLIC "${sdk}/lib64/libsgx_uprotected_fs.a"
        "${sdk}/lib64/libnsgx_uposix.a" NestedSGX::urts)
    string(MAKE_C_IDENTIFIER "NSGX_ENCLAVE_${name}" macro)
    string(TOUPPER "${macro}" macro)
    string(REGEX REPLACE "([\\\"])" "\\\\\\1" literal "${signed}")
    target_compile_definitions(${name}_proxies INTERFACE "${macro}=\"${literal}\"")
    add_dependencies(${name} ${name}_edge)
    add_dependencies(${name}_proxies ${name}_edge)
endfunction()

function(nsgx_link_enclave app)
    if(NOT ARGN)
        message(FATAL_ERROR "usage: nsgx_link_enclave(${app} enclave...)")
    endif()
    foreach(name IN LISTS ARGN)
        if(NOT TARGET ${name}_proxies)
            message(FATAL_ERROR "nsgx_link_enclave: no enclave is named ${name}; call nsgx_add_enclave first")
        endif()
        # Not target_link_libraries, which would force its keyword form on the user's own calls.
        set_property(TARGET ${app} APPEND PROPERTY LINK_LIBRARIES ${name}_proxies)
        set_property(TARGET ${app} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${name}_proxies)
        add_dependencies(${app} ${name}_signed)
    endforeach()
endfunction()
