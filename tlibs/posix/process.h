/* What a program's start-up code needs of the POSIX layer. The layer sets `environ`, by the policy, before
 * the program's constructors run. */
#pragma once

/* Makes this enclave the process that the launcher gave it (see nsgx_posix.h), and this thread its main
 * thread. Returns argv, which the host chose, and sets program_invocation_name. Later calls, and calls from
 * constructors, return the same. */
char **nsgx_posix_start_program(int *count);

/* Ends the process as exit_group does, which also arrives here. No exit handler runs. In an enclave that is
 * no program, it ends the enclave. */
__attribute__((noreturn)) void nsgx_posix_exit(int status);
