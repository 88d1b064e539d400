# libnsgx_program: what nsgx-cc links, whole, around a program's main.

# nsgx_program_edge(TARGET SIDE): gives the target that side's edge routines.
function(nsgx_program_edge target side)
    string(SUBSTRING "${side}" 0 1 letter)
    set(edl "${PROJECT_SOURCE_DIR}/tlibs/program/nsgx_program.edl")
    set(edge "${CMAKE_CURRENT_BINARY_DIR}/nsgx_program_${letter}")
    add_custom_command(OUTPUT "${edge}.c" "${edge}.h"
        COMMAND sgx_edger8r --${side} --search-path "${PROJECT_SOURCE_DIR}/include" "${edl}"
        DEPENDS sgx_edger8r "${edl}" "${PROJECT_SOURCE_DIR}/include/nsgx_posix.edl" VERBATIM)
    target_sources(${target} PRIVATE "${edge}.c" "${edge}.h")
    target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

add_library(nsgx_program STATIC direct_start.c end.c start.c sections.S)
target_link_libraries(nsgx_program PRIVATE nsgx_posix_headers)
target_compile_definitions(nsgx_program PRIVATE _GNU_SOURCE)
nsgx_program_edge(nsgx_program trusted)
nsgx_stage_target(lib64 nsgx_program)
set_source_files_properties(direct_start.c PROPERTIES COMPILE_OPTIONS "-Os;-ffreestanding;-fno-stack-protector")

# This one comes before the program's own objects.
add_library(nsgx_program_first STATIC sections.S)
target_link_libraries(nsgx_program_first PRIVATE nsgx_trusted)
target_compile_definitions(nsgx_program_first PRIVATE FIRST)
nsgx_stage_target(lib64 nsgx_program_first)
