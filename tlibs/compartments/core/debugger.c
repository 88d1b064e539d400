/* What sgx-gdb is told of compartments: see abi/debugger.h. Only a debug enclave's memory is open to it. */
#include "tlibs/compartments/core/internal.h"

_Static_assert(offsetof(nsgx_debugged_request, frame) == offsetof(nsgx_debugged_call, frame),
               "see abi/call_marked.S");

extern const char nsgx_call_marker[];
nsgx_debugged_compartments nsgx_compartments_state = {.marker = nsgx_call_marker};

__attribute__((noinline)) void nsgx_compartments_notice(const nsgx_debugged_compartments *state,
                                                        const char *report) {
    __asm__ volatile("" : : "D"(state), "S"(report) : "memory");
}

void compartments_tell_of_load(const compartment *self) {
    nsgx_debugged_compartment *record = &nsgx_compartments_state.areas[self - compartments];
    *record = (nsgx_debugged_compartment){record->load_count + 1,
                                          self->plan->name,
                                          self->plan->file,
                                          {self->base, self->end - self->base},
                                          self->tls_size};
    nsgx_compartments_notice(&nsgx_compartments_state, NULL);
}

void compartments_tell_of_stop(const compartment *self) {
    nsgx_compartments_notice(&nsgx_compartments_state, self->report);
}
