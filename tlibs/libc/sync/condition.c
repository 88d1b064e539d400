#include "tlibs/libc/sync/condition.h"

#include "tlibs/libc/sync/lock.h"

/* Whoever ends a wait takes the waiter off the queue: the signaller, or the waiter that gives up. */
enum {
    SIGNALLED = 0,
    SPINNING = 1,
    ASLEEP = 2,
    GIVING_UP = 4
};

static void cut_out(struct condition *condition, struct waiter *before, struct waiter *after) {
    if (before)
        before->next = after;
    else
        condition->first = after;
    if (!after)
        condition->last = before;
}

static void give_up(struct condition *condition, const struct waiter *self) {
    lock_acquire(&condition->lock);
    struct waiter *before = NULL;
    for (struct waiter *waiter = condition->first; waiter != self; waiter = waiter->next)
        before = waiter;
    cut_out(condition, before, self->next);
    lock_release(&condition->lock);
}

int nsgx_condition_wait(struct condition *condition, void (*unlock)(void *), void *mutex,
                        struct deadline deadline) {
    struct waiter self = {SPINNING, NULL};
    lock_acquire(&condition->lock);
    *(condition->last ? &condition->last->next : &condition->first) = &self;
    condition->last = &self;
    lock_release(&condition->lock);
    unlock(mutex);

    nsgx_spin_while(&self.state, SPINNING);
    swap_if_equal(&self.state, SPINNING, ASLEEP);
    while (__atomic_load_n(&self.state, __ATOMIC_ACQUIRE) != SIGNALLED) {
        int error = nsgx_wait_until(&self.state, ASLEEP, deadline);
        if (error && swap_if_equal(&self.state, ASLEEP, GIVING_UP)) {
            give_up(condition, &self);
            return error;
        }
    }
    return 0;
}

/* After this returns true the waiter's memory may be gone. */
static bool wake(struct waiter *waiter) {
    if (swap_if_equal(&waiter->state, SPINNING, SIGNALLED))
        return true;
    if (!swap_if_equal(&waiter->state, ASLEEP, SIGNALLED))
        return false;
    nsgx_futex_wake(&waiter->state, 1);
    return true;
}

void nsgx_condition_wake(struct condition *condition, uint32_t count) {
    if (!__atomic_load_n(&condition->first, __ATOMIC_RELAXED))
        return;
    lock_acquire(&condition->lock);
    struct waiter *before = NULL;
    for (struct waiter *waiter = condition->first, *after; waiter && count > 0; waiter = after) {
        after = waiter->next;
        if (wake(waiter)) {
            cut_out(condition, before, after);
            count--;
        } else {
            before = waiter;
        }
    }
    lock_release(&condition->lock);
}

bool nsgx_condition_retire(struct condition *condition) {
    for (;;) {
        lock_acquire(&condition->lock);
        bool empty = !condition->first;
        bool awaited = false;
        for (const struct waiter *waiter = condition->first; waiter; waiter = waiter->next)
            awaited |= waiter->state != GIVING_UP;
        lock_release(&condition->lock);
        if (empty || awaited)
            return empty;
        nsgx_nap();
    }
}
