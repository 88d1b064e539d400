/* Frames by which sgx-gdb joins the stacks of an app thread and a cell thread. */
#include "abi/call_marked.S"

    .text

/* Never runs. gdb lets a backtrace change stacks only at a signal frame, and its Python unwinders cannot make
 * one, so they pass through here: the caller has its RSP in R10 and its RIP in R11. */
    .globl nsgx_stack_bridge
    .hidden nsgx_stack_bridge
    .cfi_startproc
    .cfi_signal_frame
    .cfi_def_cfa rsp, 8
    .cfi_register rsp, r10
    .cfi_register rip, r11
    int3                        /* gdb also looks at the byte before a return address */
nsgx_stack_bridge:
    ud2
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
