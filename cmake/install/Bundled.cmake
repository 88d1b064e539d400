# What the build copies, links statically or compiles from headers into our files, and so must credit.

set(parts)
set(inputs)

# bundled(NAME PACKAGE,... FILE): FILE is one that the build uses, and tells which distribution package it is from.
macro(bundled name packages file)
    list(APPEND parts --part "${name}" ${packages} "${file}")
    list(APPEND inputs "${file}")
endmacro()

# bundled_header(NAME PACKAGE,... HEADER): the same for a library's headers, wherever its CMake package has them.
macro(bundled_header name packages header)
    string(MAKE_C_IDENTIFIER "NSGX_HEADER_${header}" variable)
    find_file(${variable} "${header}" HINTS ${ARGN} REQUIRED)
    mark_as_advanced(${variable})
    bundled("${name}" ${packages} "${${variable}}")
endmacro()

foreach(archive IN ITEMS stdc++ gcc)
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=lib${archive}.a OUTPUT_VARIABLE path
        OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    bundled(lib${archive} verify,runtime,service,sdk "${path}")
endforeach()

bundled(musl sdk "${NSGX_MUSL_ARCHIVE}")
foreach(archive IN ITEMS c++ c++abi unwind)
    bundled(lib${archive} sdk "${NSGX_LIBCXX_ROOT}/lib/lib${archive}.a")
endforeach()
bundled(OpenSSL sdk "${NSGX_LIBCRYPTO}")
bundled(BearSSL runtime,service,sdk "${NSGX_LIBBEARSSL}")

bundled_header(fmt verify,runtime,service,sdk fmt/core.h "${fmt_DIR}/../../../include")
bundled_header("nlohmann's JSON" verify,runtime,sdk nlohmann/json.hpp "${nlohmann_json_DIR}/../../../include")
bundled_header(CLI11 verify,runtime CLI/CLI.hpp "${CLI11_DIR}/../../../include")
bundled_header("Protocol Buffers" runtime google/protobuf/message_lite.h "${Protobuf_INCLUDE_DIR}")

add_custom_command(OUTPUT licences.stamp
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/licences.py" "${NSGX_SDK_DIR}" ${parts}
    COMMAND "${CMAKE_COMMAND}" -E touch licences.stamp
    DEPENDS licences.py "${NSGX_SDK_DIR}/LICENSE" ${inputs} COMMENT "Collecting the licences" VERBATIM)
add_custom_target(nsgx_licences ALL DEPENDS licences.stamp)
