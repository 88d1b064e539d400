/* The ways into and out of the cell's C code. */
#include "abi/compartments.h"

#include <asm/unistd.h>

#define HOME_SIZE 0x7000        /* NSGX_HOME_SIZE */
#define START_STACK (HOME_SIZE - 1024) /* below the thread's state */
#define PLAIN_FLAGS 0x202
#define DEFAULT_MXCSR 0x1f80
#define PLAN_FLAGS (cell_plan + 88)

.macro function name
    .globl \name
    .hidden \name
\name:
.endm

/* nsgx_cell_start. In: RDI, RSI and RDX for cell_main; no stack. */
    .section .text.start, "ax", @progbits
function cell_code
    mov cell_plan(%rip), %rsp   /* control_home */
    add $START_STACK, %rsp
    call cell_main

    .text

/* In: as a gate is called. Out: RSP at an nsgx_registers on the home's stack, as if the enclave had used
 * `syscall`. */
.macro save_caller
    pop %r11
    mov %rsp, %r10
    mov %r8, %rsp
    push %r11                   /* rip */
    push $PLAIN_FLAGS
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, r10, rbx, rdx, rcx, rcx
    push %\register
    .endr
.endm

/* nsgx_gate. In: operands in RDI, RSI and RDX, the leaf in RCX, the cell_thread in R8. */
function cell_gate
    mov (%r8), %rax             /* the mailbox: taking its line now overlaps with the way to the reply */
    prefetchw (%rax)
    save_caller
    mov %r8, %rdi
    mov %rsp, %rsi
    xor %edx, %edx
    xor %ecx, %ecx
    call cell_own_leaf

/* The nsgx_gate of `device` mode, which runs inside and leaves as abi/driver.h says. Nobody switches the
 * floating-point controls between the threads that enter on one CPU, so each leaves them at their defaults. */
function cell_driver_gate
    save_caller
    mov %rsp, %rsi
    sub $16, %rsp
    stmxcsr -8(%rsi)
    fnstcw -4(%rsi)
    movl $DEFAULT_MXCSR, (%rsp)
    ldmxcsr (%rsp)
    fninit
    mov %rsp, %rdx
    lea 1f(%rip), %rcx
    mov $-1, %rax               /* no call of Linux's */
    .irp register, rcx, rdx, rax, r8, rsi, rax, rax, rax, rax   /* an nsgx_driver_registers, from its end */
    push %\register
    .endr
    mov $2, %edi
    mov %rsp, %rsi
    rdfsbase %rdx
    rdgsbase %rbx
    syscall
    ud2
1:  call cell_driver_leaf

/* Returns from that gate, inside again. In: the nsgx_registers that it saved, in RDI. */
function cell_driver_resume
    ldmxcsr -8(%rdi)
    fldcw -4(%rdi)
    mov 0(%rdi), %rax
    mov 24(%rdi), %rbx
    mov 32(%rdi), %rsp
    mov 40(%rdi), %rbp
    .irp number, 12, 13, 14, 15
    mov 8*\number(%rdi), %r\number
    .endr
    jmp *136(%rdi)

/* The signal handler. The kernel leaves the enclave's AC and NT flags set; both would trip us. */
function cell_signal_entry
    push $PLAIN_FLAGS
    popfq
    jmp cell_on_signal

/* EENTER for the SDK's protocol. In: the enclave's RDI and RSI; its RSP in RDX, CSSA in RCX, the TCS in
 * R8, the entry point in R9. Out: as SGX's, except that RCX, the address to return to, means nothing. */
function cell_jump_to_entry
    mov %rcx, %rax
    mov %r8, %rbx
    lea cell_code(%rip), %rcx
    mov %rdx, %rbp
    mov %rdx, %rsp
    jmp *%r9

/* In: an nsgx_registers in RDI; an XSAVE area or 0 in RSI, and its features in RDX.
 * Out: all of that. IRETQ sets RIP, RSP and RFLAGS at once, without touching the target's stack. */
function cell_jump
    test %rsi, %rsi
    jz 1f
    mov %edx, %eax
    shr $32, %rdx
    xrstor64 (%rsi)
    testl $NSGX_PLAN_COMPARTMENTS, PLAN_FLAGS(%rip)  /* a compartment may have jumped here to set its PKRU */
    jz 1f
    cmpq $0, %gs:NSGX_CROSSING_OFFSET
    jz 1f
    ud2
1:  mov %ss, %eax
    push %rax
    push 32(%rdi)               /* rsp */
    push 128(%rdi)              /* rflags */
    mov %cs, %eax
    push %rax
    push 136(%rdi)              /* rip */
    mov 0(%rdi), %rax
    mov 8(%rdi), %rcx
    mov 16(%rdi), %rdx
    mov 24(%rdi), %rbx
    mov 40(%rdi), %rbp
    mov 48(%rdi), %rsi
    .irp number, 8, 9, 10, 11, 12, 13, 14, 15
    mov 8*\number(%rdi), %r\number
    .endr
    mov 56(%rdi), %rdi
    iretq

/* In: the base in RDI. A compartment that jumps here faults on the plan, and its GS is put back. */
function cell_write_gs
    wrgsbase %rdi
    mov PLAN_FLAGS(%rip), %eax
    ret

/* In: flags in RDI, a cell_thread in RSI. The child calls cell_thread_main on the stack below that. */
function cell_clone
    xor %edx, %edx
    xor %r10d, %r10d
    xor %r8d, %r8d
    mov $__NR_clone, %eax
    syscall
    test %eax, %eax
    jz 1f
    ret
1:  mov %rsp, %rdi
    call cell_thread_main

/* Like memcpy, but false if it faults: the signal handler then moves RIP to cell_copy_failed. */
function cell_try_copy
    mov %rdx, %rcx
function cell_copy_instruction
    rep movsb
    mov $1, %eax
    ret
function cell_copy_failed
    xor %eax, %eax
    ret

    .section .note.GNU-stack, "", @progbits
