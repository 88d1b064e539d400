# Lets the SDK's own libraries compile against the declarations that a user's sgx_edger8r run will make.

# nsgx_edl_header(TARGET NAME SIDE): gives the target NAME_t.h (SIDE trusted) or NAME_u.h (untrusted), made
# from include/NAME.edl.
function(nsgx_edl_header target name side)
    string(SUBSTRING "${side}" 0 1 letter)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.edl")
    set(header "${folder}/${name}_${letter}.h")
    file(MAKE_DIRECTORY "${folder}")
    add_custom_command(OUTPUT "${header}"
        COMMAND sgx_edger8r --header-only --${side} --${side}-dir "${folder}"
            --search-path "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/include/${name}.edl"
        DEPENDS sgx_edger8r "${PROJECT_SOURCE_DIR}/include/${name}.edl" VERBATIM)
    target_sources(${target} PRIVATE "${header}")
    target_include_directories(${target} PRIVATE "${folder}")
endfunction()
