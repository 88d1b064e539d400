# stand_in_for_keys(ENCLAVE) lets an enclave's gates run on a processor without protection keys.
#
# It then ISOLATES NOTHING. What is left is the rest of the gate, to be timed and tested on a real processor, which
# an emulator cannot do for us. These objects take the place of two members of libnsgx_tcompartments.a.
include_guard(GLOBAL)

function(stand_in_for_keys enclave)
    set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
    target_sources(${enclave} PRIVATE "${here}/gate.S" "${here}/keys.c")
    set_property(SOURCE "${here}/gate.S" "${here}/keys.c" PROPERTY INCLUDE_DIRECTORIES "${here}/../../..")
    target_link_options(${enclave} PRIVATE "SHELL:-T \"${here}/without_note.lds\"")
endfunction()
