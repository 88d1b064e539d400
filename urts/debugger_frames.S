/* Frames of a known shape, by which sgx-gdb joins the stacks of an app thread and a cell thread. */

    .text

/* In: an nsgx_debugged_call in RDI, a function in RSI, its argument in RDX. Out: its result.
 * The call's address is at RSP while the function runs. */
    .globl nsgx_call_marked, nsgx_call_marker
    .hidden nsgx_call_marked, nsgx_call_marker
    .type nsgx_call_marked, @function
nsgx_call_marked:
    .cfi_startproc
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
    .endr
    mov %rsp, 24(%rdi)          /* frame */
    push %rdi
    .cfi_adjust_cfa_offset 8
    mov %rdx, %rdi
    call *%rsi
nsgx_call_marker:
    nop                         /* past this, the frame is the one that an ECALL returns to */
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
    .cfi_endproc
    .size nsgx_call_marked, . - nsgx_call_marked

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
