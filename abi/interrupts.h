/* Interrupts, by which a library OS takes a thread back from a program that it loaded.
 *
 * With NSGX_LEAF_INTERRUPTIBLE a thread names one range of enclave code, or with size 0 withdraws it. Asking
 * for the state that already holds is a bad operand. NSGX_COMMAND_INTERRUPT then causes an AEX, with the
 * EXITINFO below, if the thread happens to be in that range.
 *
 * The app chooses roughly when, and learns nothing: the command's answer does not depend on the thread's
 * state. A thread runs undisturbed for a while after each interrupt, so it cannot be stepped through. */
#ifndef NSGX_ABI_INTERRUPTS_H
#define NSGX_ABI_INTERRUPTS_H

/* The first vector that is no fault, without the VALID bit. */
#define NSGX_EXITINFO_INTERRUPT 32U

#define NSGX_INTERRUPT_SPACING_MICROSECONDS 1000

#endif
