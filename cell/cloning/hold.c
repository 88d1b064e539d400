/* Keeps an enclave still while it is copied. The app is not trusted to.
 *
 * A thread that enters says so and then looks for a holder; a holder says so and then looks for threads. So
 * at least one of the two sees the other. */
#include "cell/cloning/cloning.h"

void cell_admit(cell_thread *thread) {
    cell_process *process = thread->process;
    for (;;) {
        __atomic_store_n(&thread->is_inside, true, __ATOMIC_SEQ_CST);
        if (!__atomic_load_n(&process->is_held, __ATOMIC_SEQ_CST))
            return;
        __atomic_store_n(&thread->is_inside, false, __ATOMIC_RELEASE);
        NSGX_SYSTEM(__NR_futex, &process->is_held, FUTEX_WAIT_PRIVATE, 1);
    }
}

static void let_go(cell_thread *thread) {
    thread->holds = false;
    __atomic_store_n(&thread->process->is_held, 0, __ATOMIC_RELEASE);
    NSGX_SYSTEM(__NR_futex, &thread->process->is_held, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

bool cell_note_exit(cell_thread *thread) {
    __atomic_store_n(&thread->is_inside, false, __ATOMIC_RELEASE);
    if (thread->holds)
        let_go(thread);
    const bool is_awaited = !thread->has_answered;
    thread->has_answered = false;
    return is_awaited;
}

uint64_t cell_hold(cell_thread *thread) {
    cell_process *process = thread->process;
    if (!cell_has(NSGX_PLAN_CLONEABLE))
        return NSGX_LEAF_BAD_OPERAND;
    if (__atomic_exchange_n(&process->is_held, 1, __ATOMIC_SEQ_CST))
        return NSGX_LEAF_BUSY;
    thread->holds = true;

    bool is_alone = true;
    cell_lock(&process->pages_lock);
    for (const cell_thread *each = process->threads; each && is_alone; each = each->next)
        is_alone = each == thread || !__atomic_load_n(&each->is_inside, __ATOMIC_SEQ_CST);
    cell_unlock(&process->pages_lock);
    if (!is_alone)
        let_go(thread);
    return is_alone ? NSGX_LEAF_OK : NSGX_LEAF_BUSY;
}
