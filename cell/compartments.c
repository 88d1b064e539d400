/* The cell's share of keeping compartments in: rules 2 and 3 of abi/compartments.h. */
#include "cell/cell.h"

#include <linux/prctl.h>

_Static_assert(offsetof(nsgx_plan, flags) == 88, "see switch.S");
_Static_assert(sizeof(nsgx_plan) <= NSGX_CROSSING_OFFSET, "the plan's page stands in for thread data");

long cell_confine_thread(void) {
    /* The check in cell_jump reads through GS, also before the thread has entered the enclave. */
    cell_set_gs((uint64_t)&cell_plan);

    /* Linux reads this byte with the thread's own PKRU, and kills the process if it cannot. Calls from the
     * enclave's range are exempt, so that seccomp turns them into faults as usual. */
    static const char selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    return NSGX_SYSTEM(__NR_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, cell_plan.range.address,
                       cell_plan.range.size, &selector);
}

void cell_leave_any_compartment(const cell_thread *thread, uint64_t rip, nsgx_fault fault) {
    const uint64_t thread_data = cell_plan.range.address + thread->tcs.ogs_base;
    nsgx_crossing *crossing = (nsgx_crossing *)(thread_data + NSGX_CROSSING_OFFSET);
    if (thread->tcs.ogs_base == 0 || crossing->core_stack == 0)
        return;
    crossing->has_fault = true;
    crossing->rip = rip;
    crossing->fault = fault;
    cell_set_gs(thread_data);
    cell_jump(&(nsgx_registers){.rip = crossing->exit}, NULL, 0);
}
