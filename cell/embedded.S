/* The cell's code as data, for the monitor. */
    .section .rodata
    .globl nsgx_cell_code, nsgx_cell_code_end
    .hidden nsgx_cell_code, nsgx_cell_code_end
nsgx_cell_code:
    .incbin RUNTIME_FILE
nsgx_cell_code_end:

    .section .note.GNU-stack, "", @progbits
