/* Comes first in the POSIX layer's sources that are compiled for the host. They settle their state once in an
 * enclave's life, so it is gathered where policy_enclave.c can clear it for each input. */
#pragma clang section bss = "policy_state"
