/* The app's half of the POSIX layer, libnsgx_uposix. Linking it is all that an app need do: it serves the
 * OCALL of nsgx_posix.edl with the app's own authority. These functions are for a launcher. */
#ifndef NSGX_POSIX_H
#define NSGX_POSIX_H

#include "sgx_defs.h"

NSGX_BEGIN_C

/* Gives this process to the one enclave that it will run; call it before creating that enclave. From then on
 * the enclave's exit ends the process, its signal dispositions and timers are the process's, the signals
 * that it catches are forwarded to it, and closing its standard input or output closes the process's.
 * `arguments` ends with NULL, becomes the program's argv, and must stay valid. SIGRTMAX is reserved. */
void nsgx_posix_give_process(char *const *arguments);

/* For the SDK's own launcher: whether the enclave thread that the caller serves has been asked to take a
 * signal since the last call. */
int nsgx_posix_take_interrupt(void);

/* After the enclave has crashed: ends the process by the signal that would have ended a native program. */
__attribute__((noreturn)) void nsgx_posix_end_after_crash(void);

NSGX_END_C

#endif
