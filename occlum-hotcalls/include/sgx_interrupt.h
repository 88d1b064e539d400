/* Interrupts, as in Occlum's fork of the SDK: they let a library OS take a thread back from a program that it
 * loaded. The app sends signal 64 to the thread that made the ECALL; see sgx_occlum_utils.edl for how it must
 * be linked. A signal that finds the thread elsewhere, or follows another within a millisecond, is dropped.
 */
#ifndef _SGX_INTERRUPT_H_
#define _SGX_INTERRUPT_H_

#include "sgx_error.h"
#include "sgx_trts_exception.h"

typedef struct _sgx_interrupt_info_t {
    sgx_cpu_context_t cpu_context;
} sgx_interrupt_info_t;

/* Starts with the interrupted code's FS and vector registers. Unless that code was using the thread's own
 * stack, the handler has only the lowest 16 KiB of it. If it returns, the code goes on from `cpu_context`. */
typedef void (*sgx_interrupt_handler_t)(sgx_interrupt_info_t *info);

NSGX_BEGIN_C

/* Sets the handler of all threads. A second call gives SGX_ERROR_INVALID_STATE. */
sgx_status_t SGXAPI sgx_interrupt_init(sgx_interrupt_handler_t handler);

/* Lets this thread be interrupted while it runs in that range, which is enclave memory outside the signed
 * image. SGX_ERROR_INVALID_STATE if there is no handler yet, or already a range. */
sgx_status_t SGXAPI sgx_interrupt_enable(size_t code_address, size_t code_size);

/* Withdraws the range. SGX_ERROR_INVALID_STATE if there is none. */
sgx_status_t SGXAPI sgx_interrupt_disable(void);

/* The address of this thread's TCS, which names its event in the OCALLs that wait and wake. */
const void *SGXAPI sgx_thread_get_self(void);

NSGX_END_C

#endif
