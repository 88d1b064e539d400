/* Starting compartments with the enclave, and starting one again. */
#include "tlibs/compartments/core/internal.h"
#include "tlibs/compartments/core/keys.h"

/* Before the enclave's own constructors, which may call gates. gate.S names it, so that it is linked. */
__attribute__((constructor(101), visibility("hidden"))) void nsgx_start_compartments(void) {
    if (!compartments_are_enforced())
        nsgx_abort("the enclave has compartments, which its loader or monitor does not enforce");
    if (nsgx_thread_limit() > COMPARTMENTS_MAX_THREADS)
        nsgx_abort("an enclave with compartments can have at most 1023 TCSs");
    __asm__("xgetbv" : "=a"(nsgx_gate_vector_state) : "c"(0) : "rdx");

    compartments_lay_out();
    compartment *const end = compartments + nsgx_compartment_layout.area_count;
    for (const compartment *self = compartments; self < end; self++)
        compartments_load(self);
    for (compartment *self = compartments; self < end; self++)
        if (self->plan->file)
            compartments_start(self);
}

static sgx_status_t restart_alone(compartment *self) {
    if (!compartment_is_stopped(self))
        return SGX_ERROR_INVALID_STATE;
    for (uint32_t thread = 0; thread < nsgx_thread_limit(); thread++)
        if (__atomic_load_n(&self->visits[thread].depth, __ATOMIC_SEQ_CST) != 0)
            return SGX_ERROR_BUSY;
    compartments_load(self);
    __atomic_store_n(&self->status, COMPARTMENT_STARTING, __ATOMIC_SEQ_CST);
    return compartments_start(self);
}

sgx_status_t nsgx_restart_compartment(const char *name) {
    compartment *self = compartments_find(name);
    if (!self)
        return SGX_ERROR_INVALID_PARAMETER;
    if (__atomic_exchange_n(&self->is_restarting, true, __ATOMIC_ACQUIRE))
        return SGX_ERROR_BUSY;
    const sgx_status_t status = restart_alone(self);
    __atomic_store_n(&self->is_restarting, false, __ATOMIC_RELEASE);
    return status;
}
