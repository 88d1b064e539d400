/* Stacks other than the measured one of a TCS. */
#include "trts/internal.h"

/* Exceptions are handled only within the bounds in the thread data, so those move along. */
void nsgx_run_on_stack(void *start, size_t size, void (*function)(void *), void *argument) {
    nsgx_thread_data *data = &trts_self()->data;
    const uint64_t old_base = data->stack_base, old_limit = data->stack_limit;
    data->stack_limit = (uint64_t)start;
    data->stack_base = ((uint64_t)start + size) & ~15UL;
    trts_call_on_stack(argument, function, data->stack_base);
    data->stack_base = old_base;
    data->stack_limit = old_limit;
}

bool nsgx_protect_pages(void *address, size_t size, int protection) {
    return trts_set_pages((uint64_t)address, size,
                          NSGX_SECINFO_REG | (protection & NSGX_SECINFO_PERMISSIONS));
}

bool nsgx_set_guard(void *address, size_t size, bool is_guard) {
    return nsgx_protect_pages(address, size, is_guard ? 0 : TRTS_READ_WRITE);
}
