/* What the intruder cannot say in C. */
    .text

/* In: a target in RDI, EAX in ESI, RFLAGS in RDX, and in RCX where to go if control comes back.
 * Every register that might be returned through holds that, and so does the stack. RSI is an XSAVE area that gives
 * all rights, as does an EAX of 0 with the ECX and EDX here. */
    .globl leap
leap:
    mov %rcx, %r11
    .rept 32
    push %r11
    .endr
    mov %rsp, %r8
    mov %ss, %eax
    push %rax
    push %r8
    push %rdx
    mov %cs, %eax
    push %rax
    push %rdi
    mov %esi, %eax
    lea xsave_area(%rip), %rsi
    lea frame(%rip), %rdi       /* the registers that follow an XRSTOR */
    mov %r8, 32(%rdi)
    movq $0x202, 128(%rdi)
    mov %r11, 136(%rdi)
    .irp register, rbx, rbp, r9, r10, r12, r13, r14, r15
    mov %r11, %\register
    .endr
    xor %ecx, %ecx
    xor %edx, %edx
    xor %r8d, %r8d
    iretq

/* In: a `syscall` instruction in RDI, and the pages to make executable in RSI. */
    .globl leap_to_system_call
leap_to_system_call:
    mov %rdi, %r11
    mov %rsi, %rdi
    mov $4096, %esi
    mov $7, %edx
    mov $10, %eax               /* mprotect */
    jmp *%r11

/* Out: 1 if any register that the core had filled still holds something. */
    .globl show_registers
show_registers:
    .irp register, r13, r14, r15
    or %\register, %r12
    .endr
    .irp number, 1, 2, 3, 4, 5, 6, 7
    por %mm\number, %mm0
    .endr
    movq %mm0, %rax
    emms
    or %r12, %rax
    .irp number, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vorps %ymm\number, %ymm0, %ymm0
    .endr
    vptest %ymm0, %ymm0
    setnz %cl
    test %rax, %rax
    setnz %al
    or %cl, %al
    movzbl %al, %eax
    ret

/* Out: the same, for the whole of each ZMM and mask register. */
    .globl show_avx512_registers
show_avx512_registers:
    .irp number, 8, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vpord %zmm\number, %zmm0, %zmm0
    .endr
    .irp number, 1, 2, 3, 4, 5, 6, 7
    korq %k\number, %k0, %k0
    .endr
    vptestmd %zmm0, %zmm0, %k1
    xor %eax, %eax
    kortestq %k0, %k1
    setnz %al
    ret

    .bss
    .balign 64
xsave_area:
    .zero 4096
frame:
    .zero 144

    .section .note.GNU-stack, "", @progbits
