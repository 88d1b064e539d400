/* A compartment's side of the gate. Nothing here is trusted: the core checks whatever comes out. */
#include "abi/compartments.h"

    .text

/* In: as abi/compartments.h says, on this thread's stack in the compartment. */
    .globl nsgx_compartment_entry
    .type nsgx_compartment_entry, @function
nsgx_compartment_entry:
    .cfi_startproc
    .cfi_undefined rip
    cmp $NSGX_COMPARTMENT_RESUME, %rdi
    je .Lresume
    call compartment_serve
    mov $NSGX_COMPARTMENT_DONE, %rdi
    jmp *compartment_start(%rip)    /* `exit` */
    .cfi_endproc
    .size nsgx_compartment_entry, . - nsgx_compartment_entry

/* In: a request in RDI and RSI. Out: the core's answer in RAX. */
    .globl compartment_request
    .hidden compartment_request
    .type compartment_request, @function
compartment_request:
    .irp register, rbp, rbx, r12, r13, r14, r15, rax
    push %\register
    .endr
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    jmp *compartment_start(%rip)
.Lresume:
    fldcw 4(%rsp)
    ldmxcsr (%rsp)
    mov %rsi, (%rsp)
    .irp register, rax, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .size compartment_request, . - compartment_request
