/* For enclave code: what nsgx_clone_enclave means to it. */
#ifndef NSGX_CLONE_H
#define NSGX_CLONE_H

#include "sgx_defs.h"
#include "sgx_error.h"

NSGX_BEGIN_C

/* Has `hook` run in every later copy, and in their copies: after the constructors, and before the first ECALL
 * or the destructors. Hooks run in the order of these calls, and may make OCALLs. SGX_ERROR_OUT_OF_MEMORY
 * after 32. Only a cloneable enclave has this function. */
sgx_status_t nsgx_at_clone(void (*hook)(void));

/* The enclave cannot be cloned until each call of the first has had one of the second. Any enclave may call
 * these. */
void nsgx_forbid_cloning(void);
void nsgx_permit_cloning(void);

NSGX_END_C

#endif
