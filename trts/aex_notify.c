/* Each thread's AEX-Notify switch and handlers. exceptions.c runs them. */
#include "trts/internal.h"

sgx_status_t sgx_set_ssa_aexnotify(int enabled) {
    if (!trts_has_aex_notify)
        return SGX_ERROR_UNEXPECTED;
    __atomic_store_n(&trts_ssa(trts_self())->aex_notify, enabled != 0, __ATOMIC_SEQ_CST);
    return SGX_SUCCESS;
}

sgx_status_t sgx_register_aex_handler(sgx_aex_mitigation_node_t *node, sgx_aex_mitigation_fn_t handler,
                                      const void *arguments) {
    if (!sgx_is_within_enclave(node, sizeof *node) || !sgx_is_within_enclave((const void *)handler, 0))
        return SGX_ERROR_INVALID_PARAMETER;
    trts_thread *self = trts_self();
    *node = (sgx_aex_mitigation_node_t){handler, arguments, self->aex_handlers};
    /* A notice may come at any instruction, and must find the node whole. */
    __atomic_store_n(&self->aex_handlers, node, __ATOMIC_RELEASE);
    return SGX_SUCCESS;
}

sgx_status_t sgx_unregister_aex_handler(sgx_aex_mitigation_fn_t handler) {
    for (sgx_aex_mitigation_node_t **link = &trts_self()->aex_handlers; *link; link = &(*link)->next) {
        if ((*link)->handler == handler) {
            *link = (*link)->next;
            return SGX_SUCCESS;
        }
    }
    return handler ? SGX_ERROR_UNEXPECTED : SGX_ERROR_INVALID_PARAMETER;
}
