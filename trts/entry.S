/* The enclave's entry point, the stack switches, and what the signer looks for. */
#include "abi/compartments.h"

#define LAST_SP 8                  /* in nsgx_thread_data */
#define TEMPLATE_STACK_BASE 96     /* in nsgx_global_data */
#define GLOBAL_DATA_SIZE 1760
#define EXCEPTION_STACK_SIZE 1024

.macro function name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

    /* Linkers put this after all other code, which nsgx_allow_interrupts counts on. enclave_entry is first. */
    .section nsgx_entry_text, "ax", @progbits

/* In: CSSA in RAX, the TCS in RBX, the app's words in RDI and RSI, its stack in RSP, the thread data at GS.
 * Trusts no other register. Never returns: trts_enter ends with EEXIT. */
function enclave_entry
    .cfi_undefined rip
    cld
    mov %gs:LAST_SP, %rdx
    test %eax, %eax
    jnz 2f
    test %rdx, %rdx
    jz 2f
1:  mov %rdx, %rsp
    and $-16, %rsp
    xor %ebp, %ebp
    mov %rbx, %rdx
    mov %eax, %ecx
    call trts_enter

2:  mov trts_global_data+TEMPLATE_STACK_BASE(%rip), %rdx    /* a first entry, or an exception */
    add %rbx, %rdx
    test %eax, %eax
    jnz 1b
    sub $EXCEPTION_STACK_SIZE, %rdx
    jmp 1b
end enclave_entry

/* In: the OCALL's number in RDI, its `ms` in RSI. Out, through trts_resume: its status in EAX. */
    .hidden trts_suspend
function trts_suspend
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
    .endr
    push %rax
    .cfi_adjust_cfa_offset 8
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    mov %rsp, %gs:LAST_SP
    call trts_exit
end trts_suspend

/* In: the RSP that trts_suspend saved in RDI, the status in ESI. */
    .hidden trts_resume
function trts_resume
    mov %rdi, %rsp
    ldmxcsr (%rsp)
    fldcw 4(%rsp)
    .irp register, rax, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    mov %esi, %eax
    ret
end trts_resume

/* In: an argument in RDI, a function in RSI, the aligned top of another stack in RDX. */
    .hidden trts_call_on_stack
function trts_call_on_stack
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa rsp, 8
    ret
end trts_call_on_stack

/* Where ERESUME lands after the first phase. In: an sgx_exception_info_t at RSP, which the unwind rules
 * below follow back into the interrupted code. */
    .hidden trts_second_phase_entry
function trts_second_phase_entry
    .cfi_signal_frame
    .cfi_escape 0x0f, 3, 0x77, 32, 0x06            /* CFA: the word at RSP + 32 */
    .cfi_escape 0x10, 3, 2, 0x77, 24               /* RBX */
    .cfi_escape 0x10, 6, 2, 0x77, 40               /* RBP */
    .cfi_escape 0x10, 12, 3, 0x77, 0xe0, 0         /* R12 to R15, from offset 96 */
    .cfi_escape 0x10, 13, 3, 0x77, 0xe8, 0
    .cfi_escape 0x10, 14, 3, 0x77, 0xf0, 0
    .cfi_escape 0x10, 15, 3, 0x77, 0xf8, 0
    .cfi_escape 0x10, 16, 3, 0x77, 0x88, 1         /* RIP, at 136 */
    mov %rsp, %rdi
    call trts_second_phase
    ud2
end trts_second_phase_entry

/* In: an sgx_cpu_context_t in RDI, an XSAVE area in RSI, its features in RDX. Out: all of that. */
    .hidden trts_continue
function trts_continue
    mov %edx, %eax
    shr $32, %rdx
    .globl trts_guarded_restore
    .hidden trts_guarded_restore
    .set trts_guarded_restore, . + 1    /* its opcode, after REX */
    xrstor64 (%rsi)
    cmpq $0, %gs:NSGX_CROSSING_OFFSET   /* a compartment may have jumped here to set its PKRU */
    jz 1f
    ud2
1:  mov %ss, %eax
    push %rax
    push 32(%rdi)
    push 128(%rdi)
    mov %cs, %eax
    push %rax
    push 136(%rdi)
    .set offset, 0
    .irp register, rax, rcx, rdx, rbx, skip, rbp, rsi, skip, r8, r9, r10, r11, r12, r13, r14, r15
    .ifnc \register, skip
    mov offset(%rdi), %\register
    .endif
    .set offset, offset + 8
    .endr
    mov 56(%rdi), %rdi
    iretq
end trts_continue

/* The signer checks the version, and has the loader fill in the rest. */
    .section .rodata.g_global_data, "a"
    .balign 64
    .globl g_global_data, trts_global_data
    .hidden trts_global_data
    .type g_global_data, @object
    .size g_global_data, GLOBAL_DATA_SIZE
g_global_data:
trts_global_data:
    .quad 0x0000000200140064    /* NSGX_GLOBAL_DATA_VERSION */
    .zero GLOBAL_DATA_SIZE - 8

/* Room for the signer's metadata. Intel's tools expect no padding after the name. */
    .section .note.sgxmeta, "", @note
    .balign 4
    .long 13, 0x5000, 1
    .asciz "sgx_metadata"
    .zero 0x5000
    .balign 4

/* NSGX_NOTE_ABI. */
    .section .note.nestedsgx, "a", @note
    .balign 4
    .long 10, 4, 1
    .asciz "NestedSGX"
    .balign 4
    .long 1
