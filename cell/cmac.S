/* CMAC of two whole blocks, by the processor's AES instructions. The monitor expanded the key. */
    .text

/* XMM0 ^= the 16 bytes at `operand`, which need not be aligned. */
.macro mix operand
    movdqu \operand, %xmm1
    pxor %xmm1, %xmm0
.endm

.macro encrypt
    mix (%rdi)
    .irp round, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
    movdqu 16*\round(%rdi), %xmm1
    aesenc %xmm1, %xmm0
    .endr
    movdqu 16*14(%rdi), %xmm1
    aesenclast %xmm1, %xmm0
.endm

/* In: an nsgx_key_schedule in RDI, 32 bytes at RSI. Out: 16 bytes at RDX.
 * The vector registers are the enclave's, so the two that it borrows get their values back. */
    .globl cell_cmac
    .hidden cell_cmac
cell_cmac:
    sub $32, %rsp
    movdqu %xmm0, (%rsp)
    movdqu %xmm1, 16(%rsp)

    movdqu (%rsi), %xmm0
    encrypt
    mix 16(%rsi)
    mix 240(%rdi)               /* last_block_mask */
    encrypt
    movdqu %xmm0, (%rdx)

    movdqu (%rsp), %xmm0
    movdqu 16(%rsp), %xmm1
    add $32, %rsp
    ret

    .section .note.GNU-stack, "", @progbits
