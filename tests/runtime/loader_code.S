/* A whole enclave's code, and a loader's way into it. */
    .section .rodata
    .globl raw_code, raw_code_end
/* At CSSA 0: after a ud2 if RDI is 1, leaves RDI + RSI + RDX + R8 in RDI and just below the app's RSP.
 * At CSSA 1: steps over that ud2. The SSA frames follow the TCS. */
raw_code:
    test %eax, %eax
    jz 1f
    addq $2, 0x2000 - 184 + 136(%rbx)
    jmp 3f
1:  cmp $1, %rdi
    jne 2f
    ud2
2:  add %rsi, %rdi
    add %rdx, %rdi
    add %r8, %rdi
    mov %rdi, -512(%rsp)
3:  mov %rcx, %rbx
    mov $4, %eax
    enclu
raw_code_end:

    .text
/* uint64_t raw_enter(rdi, rsi, rdx, void *tcs, r8): the enclave's RDI, or 0 if the word below RSP differs.
 * raw_exit_point is where an asynchronous exit lands, with RAX set for ERESUME. */
    .globl raw_enter, raw_exit_point
raw_enter:
    push %rbx
    mov %rcx, %rbx
    lea raw_exit_point(%rip), %rcx
    mov $2, %eax
raw_exit_point:
    enclu
    xor %eax, %eax
    cmp -512(%rsp), %rdi
    cmove %rdi, %rax
    pop %rbx
    ret

    .section .note.GNU-stack, "", @progbits
