/* NSGX_NOTE_CLONEABLE. */
    .section .note.nestedsgx, "a", @note
    .balign 4
    .long 10, 0, 0x200
    .asciz "NestedSGX"
    .balign 4
