/* What an enclave's core can do about a compartment that was stopped. Compartments are declared in EDL.
 *
 * A fault, an abort or a request for something that was not granted stops a compartment. Its gates then
 * return SGX_ERROR_ENCLAVE_CRASHED, and the rest of the enclave carries on. */
#ifndef NSGX_COMPARTMENTS_H
#define NSGX_COMPARTMENTS_H

#include <stddef.h>

#include "sgx_defs.h"
#include "sgx_error.h"

NSGX_BEGIN_C

#define NSGX_COMPARTMENT_REPORT_SIZE 384

/* Writes why the compartment was stopped, as one line that is cut to `size`. The line may hold words that the
 * compartment chose. SGX_ERROR_INVALID_STATE if it is not stopped, and SGX_ERROR_INVALID_PARAMETER if there
 * is none of that name. */
sgx_status_t nsgx_compartment_report(const char *name, char *text, size_t size);

/* Wipes a stopped compartment's data, heap and stacks, and starts it afresh. Regions keep their content.
 * SGX_ERROR_BUSY while a thread is still in it, and SGX_ERROR_ENCLAVE_CRASHED if it stops again as it starts.
 * Otherwise it fails as the function above does. */
sgx_status_t nsgx_restart_compartment(const char *name);

NSGX_END_C

#endif
