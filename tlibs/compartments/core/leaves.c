/* The leaves that the core runs for a compartment, whose libraries ask for them as an enclave's do. */
#include "tlibs/compartments/core/internal.h"

#include <string.h>

/* A sleeper may be waiting for a lock whose holder has faulted. */
#define LONGEST_SLEEP_NS 100000000

static uint64_t wait(const compartment *self, uint64_t word, uint64_t expected, uint64_t timeout) {
    for (;;) {
        const bool is_last = timeout != 0 && timeout <= LONGEST_SLEEP_NS;
        const uint64_t status =
            trts_leaf(NSGX_LEAF_WAIT, word, expected, is_last ? timeout : LONGEST_SLEEP_NS);
        if (status != NSGX_LEAF_TIMED_OUT || is_last || compartment_is_stopped(self))
            return status;
        if (timeout != 0)
            timeout -= LONGEST_SLEEP_NS;
    }
}

static void stop_for_abort(compartment *self, uint64_t address) {
    nsgx_abort_cause cause;
    memcpy(&cause, (const void *)address, sizeof cause);
    compartments_stop(self, "it gave up%s: %.*s", cause.failed_allocation ? " after its heap was full" : "",
                      (int)sizeof cause.text, cause.text);
}

static bool has_keys(compartment *self, const char *wish) {
    if (!self->plan->has_keys)
        compartments_stop(self, "it asked for %s, but was not granted `keys`", wish);
    return self->plan->has_keys;
}

static bool owns(const compartment *self, uint64_t address, uint64_t size, bool writes) {
    const bool can = compartments_can_access(self, address, size, writes);
    __builtin_ia32_lfence();
    return can;
}

uint64_t compartments_run_leaf(compartment *self, uint64_t address) {
    nsgx_leaf_request request = {.leaf = UINT64_MAX};
    if (owns(self, address, sizeof request, false))
        memcpy(&request, (const void *)address, sizeof request);
    /* The compiler must use the copy, not read the original again. */
    __asm__ volatile("" : : "r"(&request) : "memory");
    const uint64_t first = request.operands[0], second = request.operands[1], third = request.operands[2];

    bool is_sound = false;
    switch (request.leaf) {
    case NSGX_LEAF_WAIT:
        if (owns(self, first, sizeof(uint32_t), false))
            return wait(self, first, second, third);
        break;
    case NSGX_LEAF_WAKE:
        is_sound = owns(self, first, sizeof(uint32_t), false);
        break;
    case NSGX_LEAF_EGETKEY:
        is_sound = has_keys(self, "a key") && owns(self, first, sizeof(sgx_key_request_t), false) &&
                   owns(self, second, sizeof(sgx_key_128bit_t), true);
        break;
    case NSGX_LEAF_EREPORT:
        is_sound = has_keys(self, "a report") && owns(self, first, sizeof(sgx_target_info_t), false) &&
                   owns(self, second, sizeof(sgx_report_data_t), false) &&
                   owns(self, third, sizeof(sgx_report_t), true);
        break;
    case NSGX_LEAF_LOG:
        is_sound = owns(self, first, second, false);
        break;
    case NSGX_LEAF_ABORT:
        if (owns(self, first, sizeof(nsgx_abort_cause), false))
            stop_for_abort(self, first);
        break;
    default:
        compartments_stop(self, "it asked for a leaf that compartments do not have");
    }
    if (is_sound)
        return trts_leaf(request.leaf, first, second, third);
    compartments_stop(self, "it asked for a leaf on memory that is not its own");
    return NSGX_LEAF_BAD_OPERAND;
}
