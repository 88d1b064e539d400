/* sgx_interrupt.h. */
#include "trts/internal.h"

#include <sgx_interrupt.h>

static sgx_interrupt_handler_t interrupt_handler;

static void call_handler(sgx_cpu_context_t *context) {
    interrupt_handler((sgx_interrupt_info_t *)context);
}

sgx_status_t sgx_interrupt_init(sgx_interrupt_handler_t handler) {
    if (!sgx_is_within_enclave((const void *)handler, 1))
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_interrupt_handler_t none = NULL;
    if (!__atomic_compare_exchange_n(&interrupt_handler, &none, handler, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
        return SGX_ERROR_INVALID_STATE;
    /* Occlum saves only the SSE part of a program's vector registers before it calls memcpy. */
    nsgx_libc_spare_wide_registers();
    __atomic_store_n(&nsgx_interrupt_hook, call_handler, __ATOMIC_RELEASE);
    return SGX_SUCCESS;
}

static sgx_status_t set_range(size_t address, size_t size) {
    return trts_leaf(NSGX_LEAF_INTERRUPTIBLE, address, size, 0) == NSGX_LEAF_OK ? SGX_SUCCESS
                                                                                : SGX_ERROR_INVALID_STATE;
}

sgx_status_t sgx_interrupt_enable(size_t code_address, size_t code_size) {
    if (!__atomic_load_n(&nsgx_interrupt_hook, __ATOMIC_ACQUIRE))
        return SGX_ERROR_INVALID_STATE;
    /* The runtime itself is not written to be interrupted. */
    if (code_size == 0 || !sgx_is_within_enclave((const void *)code_address, code_size) ||
        code_address < trts_base() + trts_global_data.heap_offset)
        return SGX_ERROR_INVALID_PARAMETER;
    return set_range(code_address, code_size);
}

sgx_status_t sgx_interrupt_disable(void) {
    return set_range(0, 0);
}

const void *sgx_thread_get_self(void) {
    return (const char *)trts_self() - trts_global_data.thread_template.self;
}
