/* AEX-Notify: code that runs whenever a thread resumes after an asynchronous exit. Here those are faults,
 * loans of app memory, and signals. The kernel's pre-emption is not visible, so this does not stop an
 * attacker who controls the scheduler. The enclave must be signed with <EnableAEXNotify>. */
#ifndef _SGX_TRTS_AEX_H_
#define _SGX_TRTS_AEX_H_

#include "sgx_error.h"
#include "sgx_trts_exception.h"

typedef void (*sgx_aex_mitigation_fn_t)(const sgx_exception_info_t *info, const void *arguments);

typedef struct _aex_mitigation_node_t {
    sgx_aex_mitigation_fn_t handler;
    const void *args;
    struct _aex_mitigation_node_t *next;
} sgx_aex_mitigation_node_t;

NSGX_BEGIN_C

/* Turns notification on or off for this thread. */
sgx_status_t SGXAPI sgx_set_ssa_aexnotify(int enabled);

/* Adds a handler for this thread. `node` is the caller's, and must last until it is unregistered. */
sgx_status_t SGXAPI sgx_register_aex_handler(sgx_aex_mitigation_node_t *node, sgx_aex_mitigation_fn_t handler,
                                             const void *arguments);
sgx_status_t SGXAPI sgx_unregister_aex_handler(sgx_aex_mitigation_fn_t handler);

NSGX_END_C

#endif
