# Links into an enclave that declares compartments.
add_library(nsgx_tcompartments STATIC core/gate.S core/calls.c core/debugger.c core/keys.c core/leaves.c
    core/lifetime.c core/memory.c core/report.c "${PROJECT_SOURCE_DIR}/abi/call_marked.S")

# Takes the place of libsgx_trts in a compartment, and shares the parts of it that need only leaves.
set(trts "${PROJECT_SOURCE_DIR}/trts")
add_library(nsgx_compartment STATIC inside/entry.S inside/runtime.c "${trts}/crash.c" "${trts}/image.c"
    "${trts}/clone_state.c" "${trts}/lock.c" "${trts}/processor.c")
target_compile_definitions(nsgx_compartment PRIVATE TRTS_IN_COMPARTMENT)
# Its first call sets the canary.
target_compile_options(nsgx_compartment PRIVATE -O2)
set_source_files_properties(inside/runtime.c PROPERTIES COMPILE_OPTIONS -fno-stack-protector)

foreach(library nsgx_tcompartments nsgx_compartment)
    target_link_libraries(${library} PRIVATE nsgx_posix_headers)
    nsgx_stage_target(lib64 ${library})
endforeach()
