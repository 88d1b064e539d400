# libnsgx_glibc: what libraries that were built for glibc need beyond musl. additions/ declares it to programs.
add_library(nsgx_glibc STATIC backtrace.c context.c error.c fortify.c other_names.c random.c regex.c strerror.c)
target_link_libraries(nsgx_glibc PRIVATE nsgx_posix_headers)
target_include_directories(nsgx_glibc SYSTEM PRIVATE include)
target_compile_definitions(nsgx_glibc PRIVATE _GNU_SOURCE)
nsgx_stage_target(lib64 nsgx_glibc)

nsgx_stage_files(include/posix/glibc include/error.h include/execinfo.h)

# nsgx-cc searches /usr/include last, for other libraries. There it must not find the rest of glibc.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS absent-headers.txt)
file(STRINGS absent-headers.txt lines REGEX "^[^#]")
string(REPLACE " " ";" headers "${lines}")
foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT "${NSGX_SDK_DIR}/include/posix/glibc/${header}"
        CONTENT "#error \"<${header}> belongs to glibc, and an enclave's C library is musl\"\n")
endforeach()
