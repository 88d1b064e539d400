/* One cell thread for each TCS in use. */
#include "abi/thread_flags.h"
#include "cell/cell.h"

long cell_use_home_for_signals(const cell_thread *thread) {
    /* The signal handler finds the thread's state at the top of this stack. */
    const uint64_t home = ((uint64_t)thread & ~(NSGX_PAGE_SIZE - 1)) + NSGX_PAGE_SIZE - NSGX_HOME_SIZE;
    const stack_t stack = {.ss_sp = (void *)home, .ss_size = (uint64_t)thread - home};
    return NSGX_SYSTEM(__NR_sigaltstack, &stack, NULL);
}

CELL_NORETURN void cell_thread_main(cell_thread *thread) {
    if (cell_use_home_for_signals(thread) < 0 ||
        (cell_has(NSGX_PLAN_COMPARTMENTS) && cell_confine_thread() < 0))
        NSGX_SYSTEM(__NR_exit_group, 1);
    cell_serve(thread, cell_await_request(thread));
}

/* Returns the address of an unused home, or a negative errno. The app has no say in where that is. */
static long find_home(cell_thread *control, uint64_t slot, uint64_t tcs_address) {
    nsgx_tcs tcs;
    const long result = cell_read_tcs(control, tcs_address, &tcs);
    if (result < 0)
        return result;
    if (cell_has(NSGX_PLAN_SPARE_HOMES))
        return (long)nsgx_spare_home(&cell_plan.area, slot + 1);

    const uint64_t gap = cell_plan.range.address + tcs.ossa + (uint64_t)tcs.nssa * cell_plan.ssa_frame_size;
    const uint64_t home = gap + NSGX_PAGE_SIZE;
    const long claimed = cell_claim_gap(control, gap);
    return claimed < 0 ? claimed : (long)home;
}

long cell_start_thread(cell_thread *control, uint64_t slot, uint64_t tcs_address) {
    cell_process *process = control->process;
    if (control->tcs_address != 0 || slot >= cell_plan.area.slot_count)
        return -EINVAL;
    nsgx_mailbox *mailbox = nsgx_slot_mailbox(&cell_plan.area, slot);
    for (const cell_thread *other = process->threads; other; other = other->next)
        if (other->mailbox == mailbox || other->tcs_address == tcs_address)
            return -EBUSY;

    const long home = find_home(control, slot, tcs_address);
    if (home < 0)
        return home;
    const uint64_t guard = nsgx_slot_base(&cell_plan.area, slot);
    long result = NSGX_SYSTEM(__NR_mprotect, home, NSGX_HOME_SIZE, PROT_READ | PROT_WRITE);
    if (result == 0)
        result = NSGX_SYSTEM(__NR_mprotect, guard, NSGX_PAGE_SIZE, PROT_NONE);
    if (result < 0)
        return result;

    cell_thread *thread = cell_thread_of_home(home);
    if (thread->process)
        return -EBUSY;
    *thread = (cell_thread){
        .mailbox = mailbox,
        .process = process,
        .next = process->threads,
        .tcs_address = tcs_address,
        .stack = {guard + NSGX_PAGE_SIZE, (uint64_t)mailbox - guard - NSGX_PAGE_SIZE},
    };

    cell_lock(&process->pages_lock);
    result = cell_clone(CELL_THREAD_FLAGS, thread);
    thread->id = result;
    if (result < 0)
        thread->process = NULL;
    else
        process->threads = thread;
    cell_unlock(&process->pages_lock);
    return result < 0 ? result : 0;
}
