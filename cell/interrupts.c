/* Interrupts: see abi/interrupts.h. The control thread signals the one that is meant, and that one decides.
 */
#include "cell/cell.h"

#include "abi/interrupts.h"

uint64_t cell_set_interruptible(cell_thread *thread, nsgx_range code) {
    if (cell_has(NSGX_PLAN_RAW | NSGX_PLAN_COMPARTMENTS) ||
        (code.size == 0) == (thread->interruptible.size == 0) ||
        (code.size != 0 && !cell_within(cell_plan.range, code.address, code.size)))
        return NSGX_LEAF_BAD_OPERAND;
    thread->interruptible.address = code.address;
    NSGX_WRITE_ONCE(thread->interruptible.size, code.size);
    return NSGX_LEAF_OK;
}

/* Whether enough time has passed since `*latest`, which then becomes now. */
static bool is_due(uint64_t *latest) {
    const uint64_t now = __builtin_ia32_rdtsc();
    if (now - *latest < NSGX_MICROSECONDS(NSGX_INTERRUPT_SPACING_MICROSECONDS))
        return false;
    *latest = now;
    return true;
}

long cell_send_interrupt(const cell_thread *control, uint64_t mailbox) {
    /* Only the control thread adds to the list, so it needs no lock. */
    if (control->tcs_address != 0)
        return -EINVAL;
    for (cell_thread *thread = control->process->threads; thread; thread = thread->next) {
        /* Spaced here too, since a flood of signals would pile their frames up in the thread's home. */
        if ((uint64_t)thread->mailbox == mailbox && NSGX_READ_ONCE(thread->interruptible.size) != 0 &&
            is_due(&thread->latest_interrupt_sent))
            NSGX_SYSTEM(__NR_tgkill, control->id, thread->id, CELL_INTERRUPT_SIGNAL);
    }
    return 0;
}

bool cell_takes_interrupt(cell_thread *thread, uint64_t rip) {
    return thread->tcs.cssa == 0 && thread->tcs.nssa > 1 && cell_within(thread->interruptible, rip, 1) &&
           is_due(&thread->latest_interrupt_taken);
}
