/* A frame of a known shape, at which sgx-gdb changes to the stack of the other side of a call. */

    .text

/* In: an nsgx_debugged_call or nsgx_debugged_request in RDI, a function in RSI, its argument in RDX. Out: its
 * result. The record's address is at RSP while the function runs. */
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
    nop                         /* past this, the frame is the one that the other side returns to */
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
    .cfi_endproc
    .size nsgx_call_marked, . - nsgx_call_marked

    .section .note.GNU-stack, "", @progbits
