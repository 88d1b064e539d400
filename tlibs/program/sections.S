/* Old-style constructors and destructors, such as OpenSSL's detection of the processor, are bare calls in .init
 * and .fini. The linker lays them end to end, so this file is linked twice, first and last, to make each
 * section a function. */

.irp name, init, fini
    .section .\name, "ax"
#ifdef FIRST
    .globl nsgx_run_\name\()_section
    .hidden nsgx_run_\name\()_section
nsgx_run_\name\()_section:
    push %rax
#else
    pop %rax
    ret
#endif
.endr
