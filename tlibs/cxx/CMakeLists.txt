# libsgx_tcxx and its headers: the distribution's libc++, libc++abi and libunwind.

# Debian's packages allow only one version at a time.
file(GLOB llvm_folders /usr/lib/llvm-*)
find_path(NSGX_LIBCXX_ROOT include/c++/v1/__config PATHS ${llvm_folders} NO_DEFAULT_PATH)
set(archives libc++.a libc++abi.a libunwind.a)
list(TRANSFORM archives PREPEND "${NSGX_LIBCXX_ROOT}/lib/")
foreach(archive IN LISTS archives)
    if(NOT EXISTS "${archive}")
        message(FATAL_ERROR "${archive} is missing: install libc++-dev and libc++abi-dev, or set NSGX_LIBCXX_ROOT")
    endif()
endforeach()

# g++ -std=c++03 cannot compile libc++, so it gets part of libstdc++.
set(libstdcxx_folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(FILTER libstdcxx_folders INCLUDE REGEX "/c\\+\\+/")
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.a OUTPUT_VARIABLE libstdcxx
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_custom_command(OUTPUT cxx_headers.stamp
    COMMAND Python3::Interpreter -B "${NSGX_TLIBS_TOOLS}/cxx_headers.py" "${NSGX_LIBCXX_ROOT}/include/c++/v1"
        "${NSGX_MUSL_INCLUDE_DIR}" "${NSGX_SDK_DIR}/include" "${CMAKE_CXX_COMPILER}" ${libstdcxx_folders}
    COMMAND "${CMAKE_COMMAND}" -E touch cxx_headers.stamp
    DEPENDS ${NSGX_TLIBS_TOOL_FILES} ../libc/strict-names.txt ${archives} nsgx_c_header_trees
    COMMENT "Making the enclave C++ headers" VERBATIM)
add_custom_target(nsgx_cxx_header_trees ALL DEPENDS cxx_headers.stamp)
nsgx_header_tree(nsgx_libcxx_headers libcxx nsgx_cxx_header_trees)
target_link_libraries(nsgx_libcxx_headers INTERFACE nsgx_tlibc_headers)
nsgx_header_tree(nsgx_posix_libcxx_headers posix/libcxx nsgx_cxx_header_trees)
target_link_libraries(nsgx_posix_libcxx_headers INTERFACE nsgx_posix_headers)

add_library(nsgx_cxx_glue STATIC glibc_forms.c abort_message.c random_device.cpp cxx03_support.cpp)
target_link_libraries(nsgx_cxx_glue PRIVATE nsgx_posix_libcxx_headers)
set_target_properties(nsgx_cxx_glue PROPERTIES CXX_STANDARD 17)

execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libgcc_eh.a OUTPUT_VARIABLE libgcc_eh
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(lib64 "${NSGX_SDK_DIR}/lib64")
add_custom_command(OUTPUT "${lib64}/libsgx_tcxx.a"
    COMMAND Python3::Interpreter -B "${NSGX_TLIBS_TOOLS}/cxx_library.py" --ar "${CMAKE_AR}"
        --output "${lib64}/libsgx_tcxx.a" --libc "${lib64}/libsgx_tstdc.a" --libgcc-eh "${libgcc_eh}"
        --libstdcxx "${libstdcxx}" --ours $<TARGET_FILE:nsgx_cxx_glue> ${archives}
    DEPENDS ${NSGX_TLIBS_TOOL_FILES} ${archives} nsgx_cxx_glue sgx_tstdc "${lib64}/libsgx_tstdc.a"
    COMMENT "Making libsgx_tcxx.a" VERBATIM)
add_custom_target(sgx_tcxx ALL DEPENDS "${lib64}/libsgx_tcxx.a")

# The names that older releases of Intel's SDK used.
nsgx_stage_link(lib64/libsgx_tstdcxx.a libsgx_tcxx.a)
nsgx_stage_link(include/stlport libcxx)
nsgx_stage_link(include/stdc++ libcxx)
