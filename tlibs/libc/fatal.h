#pragma once

/* Ends the enclave with the pieces, up to a null one, as the cause. Needs neither heap nor printf. */
__attribute__((noreturn, sentinel)) void nsgx_abort_with(const char *piece, ...);

/* Only a program has these (tlibs/program): the work of exit before _Exit, _Exit, and abort with a cause. */
void nsgx_program_finish(void);
__attribute__((noreturn)) void nsgx_program_exit(int status);
__attribute__((noreturn)) void nsgx_program_abort(const char *cause);
