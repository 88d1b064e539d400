/* The least that sgx_sign accepts as an enclave, with one of each kind of segment. It is never run.
 *
 * tiny.signed.so is this file linked with
 *     cc -nostdlib -pie -Wl,--export-dynamic,--no-dynamic-linker,--build-id=none,-eenclave_entry
 * and signed with tiny.xml and a key that was thrown away; tiny.dump.txt is its dump. The tests pin its
 * measurements, which another linker would change. They link the variants below afresh. */

    .text
    .globl enclave_entry
enclave_entry:
    ud2
    .fill 5000, 1, 0x90
#ifdef TEXT_RELOCATION
    .org 0x1ffc, 0x90 /* the address lies across two pages */
    .quad enclave_entry
    .org 0x3800, 0x90
#endif

#ifdef INIT_SECTION
    .section .init, "ax"
    ret
#endif

    .section .data.rel.ro, "aw"
    .quad enclave_entry
#ifdef UNDEFINED_SYMBOL
    .quad missing_function
#endif

    .data
#ifdef SIMULATOR
    .globl g_global_data_sim
g_global_data_sim:
#endif
    .fill 3000, 1, 0x11 /* so that the patched data lies across two pages */
    .globl g_global_data
    .type g_global_data, @object
    .size g_global_data, 1760
g_global_data:
    .quad 0x0000000200140064
    .fill 1752, 1, 0
    .ascii "after the patch"

    .bss
    .skip 10000

    .section .tdata, "awT", @progbits
    .balign 32
    .fill 100, 1, 0x22

    .section .note.tiny, "a", @note
    .balign 4
    .long 5, 8, 7
    .asciz "Tiny"
    .balign 4
    .ascii "measured"

    .section .note.sgxmeta, "", @note
    .balign 4
    .long 13, 0x5000, 1
    .asciz "sgx_metadata"
    .skip 0x5000
    .balign 4

    .section .note.GNU-stack, "", @progbits
