/* Stopping a compartment, and saying why. */
#include "tlibs/compartments/core/internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void compartments_stop(compartment *self, const char *cause, ...) {
    char line[sizeof self->report];
    const int start = snprintf(line, sizeof line, "compartment %s was stopped: ", self->plan->name);
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(line + start, sizeof line - start, cause, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++)
        if (*letter < ' ' || *letter > '~')
            *letter = '?';

    trts_lock(&self->report_lock);
    const bool is_first = !compartment_is_stopped(self);
    if (is_first) {
        snprintf(self->report, sizeof self->report, "%s", line);
        __atomic_store_n(&self->status, COMPARTMENT_STOPPED, __ATOMIC_SEQ_CST);
    }
    trts_unlock(&self->report_lock);
    if (is_first)
        nsgx_debug_log(line);
}

static void stop_for_access(compartment *self, const nsgx_fault *fault, const char *place) {
    const char *verb = fault->error_code & NSGX_FAULT_FETCH   ? "run"
                       : fault->error_code & NSGX_FAULT_WRITE ? "write"
                                                              : "read";
    const compartment *owner = compartments_owner(fault->address);
    if (owner == self && !compartments_can_access(self, fault->address, 1, false))
        compartments_stop(self, "it ran over the end of a stack, %s", place);
    else if (owner == self)
        compartments_stop(self, "it tried to %s memory of its own that does not allow it, %s", verb, place);
    else if (owner)
        compartments_stop(self, "it tried to %s memory of %s %s, %s", verb,
                          owner->plan->file ? "compartment" : "region", owner->plan->name, place);
    else
        compartments_stop(self, "it tried to %s memory %s, %s", verb,
                          sgx_is_within_enclave((const void *)fault->address, 1) ? "of the core"
                                                                                 : "outside the enclave",
                          place);
}

void compartments_stop_for_fault(compartment *self, const nsgx_crossing *crossing) {
    char own_place[48];
    snprintf(own_place, sizeof own_place, "at %#lx in its code", crossing->rip - self->base);
    const bool is_own = crossing->rip >= self->base && crossing->rip < self->data;
    const bool is_gate =
        crossing->rip >= (uint64_t)nsgx_gate_enter && crossing->rip < (uint64_t)nsgx_gate_end;
    const char *place = is_own    ? own_place
                        : is_gate ? "in the middle of a gate"
                                  : "in code that is not its own";

    const uint32_t vector = crossing->fault.vector;
    if (vector == NSGX_VECTOR_PF)
        stop_for_access(self, &crossing->fault, place);
    else if (vector == NSGX_VECTOR_SIGNAL)
        compartments_stop(self, "another process sent a signal while it ran");
    else if (vector == NSGX_VECTOR_UD)
        compartments_stop(self, "it %s, %s",
                          is_gate ? "failed a check" : "ran a system call or an invalid instruction", place);
    else
        compartments_stop(self, "it caused exception %u, %s", vector, place);
}

compartment *compartments_find(const char *name) {
    for (compartment *self = compartments; name && self < compartments + NSGX_MAX_AREAS; self++)
        if (self->visits && strcmp(self->plan->name, name) == 0)
            return self;
    return NULL;
}

sgx_status_t nsgx_compartment_report(const char *name, char *text, size_t size) {
    compartment *self = compartments_find(name);
    if (!self || !text || size == 0)
        return SGX_ERROR_INVALID_PARAMETER;
    trts_lock(&self->report_lock);
    const bool is_stopped = compartment_is_stopped(self);
    snprintf(text, size, "%s", is_stopped ? self->report : "");
    trts_unlock(&self->report_lock);
    return is_stopped ? SGX_SUCCESS : SGX_ERROR_INVALID_STATE;
}
