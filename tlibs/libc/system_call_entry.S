/* What musl's `syscall` instructions have become (tlibs/tools/system_call_detours.py).
 *
 * In: the number in RAX, the arguments in RDI, RSI, RDX, R10, R8 and R9, and a stack of any alignment.
 * Out: the result in RAX. Only RCX, R11 and the flags change besides; musl uses no more of a vector register
 * than its SSE part. */
    .section .text.nsgx_system_call_entry, "ax", @progbits
    .globl nsgx_system_call_entry
    .hidden nsgx_system_call_entry
    .type nsgx_system_call_entry, @function
nsgx_system_call_entry:
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    sub $256, %rsp
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\n, 16 * \n(%rsp)
    .endr
    .irp register, r9, r8, r10, rdx, rsi, rdi
    push %\register
    .endr
    mov %rax, %rdi
    mov %rsp, %rsi
    call nsgx_inline_system_call
    .irp register, rdi, rsi, rdx, r10, r8, r9
    pop %\register
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps 16 * \n(%rsp), %xmm\n
    .endr
    leave
    ret
    .size nsgx_system_call_entry, . - nsgx_system_call_entry

    .section .note.GNU-stack, "", @progbits
