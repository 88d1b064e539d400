/* The programs that the library OS copies into reserved memory, and its way into them. */
#include "library_os.h"

    .section .rodata
    .globl programs_start, programs_end
/* In: the program's number in RDI, its argument in RSI. No stack. */
programs_start:
    cmp $PROGRAM_WRITES_CODE, %rdi
    je writes_code
    cmp $PROGRAM_JUMPS_TO_NULL, %rdi
    je jumps_to_null
    cmp $PROGRAM_SPINS, %rdi
    je spins

    xor %ebx, %ebx
1:  mov $CALL_DOUBLE, %eax
    mov %rsi, %rdi
    syscall
    add %rax, %rbx
    dec %rsi
    jnz 1b
exit_with_rbx:
    mov $CALL_EXIT, %eax
    mov %rbx, %rdi
    syscall

writes_code:
    movb $0, .Lstart(%rip)
    ud2

jumps_to_null:
    xor %eax, %eax
    jmp *%rax

/* Counts in RBX and, backwards, in RDX, with the carry flag set throughout. */
spins:
    xor %ebx, %ebx
    xor %edx, %edx
    stc
2:  inc %rbx
    dec %rdx
    mov (%rsi), %ecx
    jrcxz 2b
    sbb $-1, %rdx
    add %rdx, %rbx
    jmp exit_with_rbx
programs_end:
    .set .Lstart, programs_start

    .text
    .globl enter_program
/* In: an sgx_cpu_context_t in RDI, the program's FS in RSI. Loads the registers that programs use. */
enter_program:
    mov $VECTOR_PATTERN, %rax
    movq %rax, %xmm0
    push $X87_CONTROL
    fldcw (%rsp)
    wrfsbase %rsi
    mov 136(%rdi), %rax
    mov %rax, %gs:0x100
    mov 0(%rdi), %rax
    mov 24(%rdi), %rbx
    mov 32(%rdi), %rsp
    mov 48(%rdi), %rsi
    mov 56(%rdi), %rdi
    jmp *%gs:0x100

    .section .note.GNU-stack, "", @progbits
