/* The only code that changes rights. A compartment can jump to any byte of it: see abi/compartments.h. */
#include "abi/compartments.h"

#define CORE_STACK %gs:NSGX_CROSSING_OFFSET
#define MAX_THREADS 1024            /* COMPARTMENTS_MAX_THREADS */
#define PLAIN_FLAGS 0x202
#define HARMFUL_FLAGS 0x44500       /* AC, NT, DF and TF */
#define AVX_STATE 0x04
#define AVX512_STATE 0xe0

/* In compartment_passage. */
#define KIND 0
#define OPERAND 8
#define STACK_POINTER 16
#define ENTRY 24
#define THREAD_POINTER 32
#define RIGHTS 40
#define THREAD 44

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

/* By what the processor has, not by XFRM, which the app can narrow. */
.macro clear_vector_registers
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    pxor %mm\number, %mm\number     /* also the x87 registers */
    .endr
    emms
    testb $AVX_STATE, nsgx_gate_vector_state(%rip)
    jz 1f
    vzeroupper
    testb $AVX512_STATE, nsgx_gate_vector_state(%rip)
    jz 1f
    .irp number, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vpxord %xmm\number, %xmm\number, %xmm\number
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    kxorw %k\number, %k\number, %k\number
    .endr
1:  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    xorps %xmm\number, %xmm\number
    .endr
.endm

    .text
    .balign 64
    .globl nsgx_start_compartments  /* brings in the constructor */
    .reloc ., R_X86_64_NONE, nsgx_start_compartments

/* In: a compartment_passage in RDI. The compartment gets RDI, RSI, RDX, RSP and FS from it, its entry point in R11,
 * and zero in every other register. This returns through nsgx_gate_exit. */
    .type nsgx_gate_enter, @function
label nsgx_gate_enter
    rdfsbase %rax
    .irp register, rbp, rbx, r12, r13, r14, r15, rax, rdi, rdi
    push %\register
    .endr
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    clear_vector_registers
    mov %rsp, CORE_STACK
    mov THREAD_POINTER(%rdi), %rax
    wrfsbase %rax
    mov RIGHTS(%rdi), %eax
    mov THREAD(%rdi), %r8d
    mov ENTRY(%rdi), %r11
    mov STACK_POINTER(%rdi), %rsp
    mov OPERAND(%rdi), %rsi
    mov KIND(%rdi), %rdi
    xor %ecx, %ecx
    xor %edx, %edx
label nsgx_gate_drop
    wrpkru
    /* Whoever jumped here chose every register, but not GS. These must be the rights in this thread's permit. */
    and $MAX_THREADS - 1, %r8d
    mov %r8d, %edx
    shl $4, %r8d
    lea nsgx_gate_permits(%rip), %r9
    rdgsbase %r10
    test %r10, %r10
    jz .Lrefuse
    cmp %r10, (%r9, %r8)
    jne .Lrefuse
    cmp %eax, 8(%r9, %r8)
    jne .Lrefuse
    .irp register, eax, ebx, ebp, r8d, r9d, r10d, r12d, r13d, r14d, r15d
    xor %\register, %\register
    .endr
    jmp *%r11

/* In: what the compartment says, in RDI, RSI and RSP. Whoever takes all rights here goes nowhere but back to the
 * core. Until CORE_STACK is cleared, the cell may start this again from the top. */
label nsgx_gate_exit
    xor %eax, %eax
    xor %ecx, %ecx
    xor %edx, %edx
label nsgx_gate_raise
    wrpkru
    test %eax, %eax
    jnz .Lrefuse
    mov %rsp, %r8
    mov CORE_STACK, %rsp
    pushfq
    pop %rax
    test $HARMFUL_FLAGS, %eax
    jz 1f
    push $PLAIN_FLAGS
    popfq
1:  emms                            /* empties the x87 stack, and raises what was left pending in it */
    fldcw 4(%rsp)
    ldmxcsr (%rsp)
    mov 16(%rsp), %rax
    wrfsbase %rax
    movq $0, CORE_STACK
    mov 8(%rsp), %rax
    mov %rdi, KIND(%rax)
    mov %rsi, OPERAND(%rax)
    mov %r8, STACK_POINTER(%rax)
    add $24, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
.Lrefuse:
    ud2
label nsgx_gate_end
    .size nsgx_gate_enter, . - nsgx_gate_enter

    .bss
    .balign 4096
label nsgx_gate_permits
    .zero 16 * MAX_THREADS
label nsgx_gate_vector_state
    .zero 4
