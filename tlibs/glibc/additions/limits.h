/* Autoconf takes a function that links for a missing one if this header says that it always fails. */
#define __stub_getcontext
#define __stub_makecontext
#define __stub_setcontext
#define __stub_swapcontext
