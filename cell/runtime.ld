/* The cell's code as one flat, position-independent block. Its plan is mapped right after it. */
ENTRY(cell_code)
SECTIONS {
    . = 0;
    .text : {
        KEEP(*(.text.start))
        *(.text .text.* .rodata .rodata.*)
        . = ALIGN(16);
    }
    ASSERT(SIZEOF(.text) <= 0x8000, "the cell's code outgrew NSGX_CELL_CODE_SIZE")

    . = 0x8000;
    .plan : { HIDDEN(cell_plan = .); BYTE(0) }

    .state : { *(.data .data.* .bss .bss.* COMMON) }
    ASSERT(SIZEOF(.state) == 0, "the cell may have no writable data, nor tables of addresses")

    /DISCARD/ : { *(.eh_frame .note .note.* .comment) }
}
