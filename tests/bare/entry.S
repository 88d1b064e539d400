    .text
/* In: as EENTER leaves it. Each CSSA has a stack of its own below the TCS's guard pages. */
    .globl enclave_entry
enclave_entry:
    mov %rsp, %r8
    lea -0x10000(%rbx), %rsp
    test %eax, %eax
    jnz 1f
    sub $0x800, %rsp
1:  push %rcx
    push %r8
    mov %rbx, %rdx
    mov %eax, %ecx
    call bare_enter         /* RAX and RDX: the exit's RDI and RSI */
    mov %rax, %rdi
    mov %rdx, %rsi
    pop %r8
    pop %rbx
    mov %r8, %rsp
    mov $4, %eax
    enclu

    .data
    .globl g_global_data
    .type g_global_data, @object
    .size g_global_data, 1760
g_global_data:
    .quad 0x0000000200140064
    .zero 1752

    .section .note.sgxmeta, "", @note
    .long 13, 0x5000, 1
    .asciz "sgx_metadata"
    .zero 0x5003

    .section .note.GNU-stack, "", @progbits
