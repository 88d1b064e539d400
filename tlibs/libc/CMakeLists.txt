# libsgx_tstdc and its headers: the distribution's musl, with our own code where an enclave differs.

find_path(NSGX_MUSL_INCLUDE_DIR bits/alltypes.h PATHS /usr/include/x86_64-linux-musl NO_DEFAULT_PATH)
find_file(NSGX_MUSL_ARCHIVE libc.a PATHS /usr/lib/x86_64-linux-musl NO_DEFAULT_PATH)
if(NOT NSGX_MUSL_INCLUDE_DIR OR NOT NSGX_MUSL_ARCHIVE)
    message(FATAL_ERROR "musl was not found: install musl-dev, or set NSGX_MUSL_INCLUDE_DIR and NSGX_MUSL_ARCHIVE")
endif()

file(GLOB_RECURSE header_sources CONFIGURE_DEPENDS additions/*.h include/*.h)
add_custom_command(OUTPUT c_headers.stamp
    COMMAND Python3::Interpreter -B "${NSGX_TLIBS_TOOLS}/c_headers.py" "${NSGX_MUSL_INCLUDE_DIR}"
        "${NSGX_SDK_DIR}/include"
    COMMAND "${CMAKE_COMMAND}" -E touch c_headers.stamp
    DEPENDS ${NSGX_TLIBS_TOOL_FILES} ${header_sources} strict-names.txt "${NSGX_MUSL_ARCHIVE}"
    COMMENT "Making the enclave C headers" VERBATIM)
add_custom_target(nsgx_c_header_trees ALL DEPENDS c_headers.stamp)
nsgx_header_tree(nsgx_tlibc_headers tlibc nsgx_c_header_trees)
nsgx_header_tree(nsgx_posix_headers posix/tlibc nsgx_c_header_trees)
