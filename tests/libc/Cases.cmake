# add_case_enclave(TEST NAME SOURCES file... [nsgx_add_enclave's options]): an enclave of CASE functions
# (enclave/cases.h). TEST gets two macros: NAME, the signed file, and NAME_CASES, the cases that run alone.
function(add_case_enclave test name)
    cmake_parse_arguments(PARSE_ARGV 2 arg "POSIX" "CONFIG" "SOURCES")
    set(frame "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/enclave")
    nsgx_add_enclave(${name} ${ARGN} SOURCES "${frame}/cases.c" EDL "${frame}/cases.edl")
    target_compile_definitions(${name} PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
    # The calls under test must really be made.
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:C>:-O1 -fno-builtin>)

    set(cases)
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
        file(STRINGS "${source}" lines REGEX "^CASE\\(")
        list(APPEND cases ${lines})
    endforeach()
    list(FILTER cases EXCLUDE REGEX "\\((fatal|step)_")
    list(TRANSFORM cases REPLACE "^CASE\\((.*)\\) {" "\"\\1\"")
    list(JOIN cases "," cases)

    string(TOUPPER ${name} macro)
    target_compile_definitions(${test} PRIVATE "${macro}_CASES=${cases}"
        "${macro}=\"$<TARGET_PROPERTY:${name},NSGX_SIGNED_FILE>\"")
    add_dependencies(${test} ${name}_signed)
endfunction()
