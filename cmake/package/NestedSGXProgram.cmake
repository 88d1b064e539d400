# nsgx_add_program(NAME SOURCES file... [POLICY file.json] [KEY file.pem] [DEBUG] [OPTIONS --nsgx-flag...])
#
#   Makes the executable NAME, which runs in an enclave. It is an ordinary target, which the project's own
#   compiler builds by way of nsgx-cc.
#
# nsgx_compile_for_programs(TARGET...)
#
#   Compiles static or object libraries against a program's headers. C++ ones need this.

include_guard(GLOBAL)

# A launcher's arguments are followed by the compiler, which so becomes the value of the last option.
function(_nsgx_use_driver target step)
    get_property(sdk GLOBAL PROPERTY NSGX_SDK_DIR)
    if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
        message(FATAL_ERROR "${target} needs a Ninja or Makefile generator, or CC=nsgx-cc for the whole project")
    endif()
    set_property(TARGET ${target} PROPERTY C_${step}_LAUNCHER "${sdk}/bin/nsgx-cc" ${ARGN} --nsgx-compiler)
    set_property(TARGET ${target} PROPERTY CXX_${step}_LAUNCHER "${sdk}/bin/nsgx-c++" ${ARGN} --nsgx-compiler)
endfunction()

function(nsgx_compile_for_programs)
    foreach(target IN LISTS ARGN)
        _nsgx_use_driver(${target} COMPILER)
        # __FILE__ must not carry a folder's name into MRENCLAVE.
        target_compile_options(${target} PRIVATE "-fmacro-prefix-map=${CMAKE_SOURCE_DIR}=."
            "-fmacro-prefix-map=${CMAKE_BINARY_DIR}=.")
    endforeach()
endfunction()

function(nsgx_add_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "DEBUG" "POLICY;KEY" "SOURCES;OPTIONS")
    if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT arg_SOURCES)
        message(FATAL_ERROR "usage: nsgx_add_program(${name} SOURCES file... [POLICY file] [KEY file] [DEBUG])")
    endif()
    get_property(sdk GLOBAL PROPERTY NSGX_SDK_DIR)
    if(NOT arg_KEY)
        _nsgx_development_key(arg_KEY)
    endif()
    cmake_path(ABSOLUTE_PATH arg_KEY NORMALIZE)
    list(APPEND arg_OPTIONS --nsgx-key "${arg_KEY}")
    if(arg_POLICY)
        cmake_path(ABSOLUTE_PATH arg_POLICY NORMALIZE)
        list(APPEND arg_OPTIONS --nsgx-policy "${arg_POLICY}")
    endif()
    if(arg_DEBUG)
        list(APPEND arg_OPTIONS --nsgx-debug)
    endif()

    add_executable(${name} ${arg_SOURCES})
    nsgx_compile_for_programs(${name})
    _nsgx_use_driver(${name} LINKER ${arg_OPTIONS})
    file(GLOB inputs "${sdk}/lib64/libsgx_t*.a" "${sdk}/lib64/libnsgx_*.a" "${sdk}/bin/nsgx-cc")
    list(APPEND inputs ${arg_KEY} ${arg_POLICY})
    # Changing a run path on installation would break the signature.
    set_target_properties(${name} PROPERTIES LINK_DEPENDS "${inputs}" SKIP_BUILD_RPATH ON INSTALL_RPATH "")
endfunction()
