/* The system calls of signals. A program can signal only itself. */
#include "tlibs/libc/sync/wait.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/clock.h"
#include "tlibs/posix/file.h"
#include "tlibs/posix/signals.h"
#include "trts/runtime.h"

#define UNSTOPPABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define OWN_PROCESS 1

static long set_action(int number, const struct signal_action *next, struct signal_action *old) {
    if (number < 1 || number > LAST_SIGNAL || (next && (SIGNAL_BIT(number) & UNSTOPPABLE)))
        return -EINVAL;
    nsgx_exchange_action(number, next, old);
    return 0;
}

static void block(struct posix_thread *self, uint64_t mask) {
    mask &= ~UNSTOPPABLE;
    nsgx_mirror_blocking(mask);
    __atomic_store_n(&self->blocked, mask, __ATOMIC_SEQ_CST);
}

static long set_mask(int how, const uint64_t *set, uint64_t *old) {
    struct posix_thread *self = nsgx_posix_thread();
    const uint64_t before = self->blocked;
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (set)
        block(self, how == SIG_BLOCK ? before | *set : how == SIG_UNBLOCK ? before & ~*set : *set);
    if (old)
        *old = before;
    return 0;
}

bool nsgx_mask_while_waiting(uint64_t mask) {
    struct posix_thread *self = nsgx_posix_thread();
    if (!self->has_waiting_mask)
        self->usual_mask = self->blocked;
    self->has_waiting_mask = true;
    block(self, mask);
    return due_signals(self) != 0;
}

static long list_pending(uint64_t *set) {
    const struct posix_thread *self = nsgx_posix_thread();
    if (set)
        *set = (self->pending | nsgx_unclaimed_signals) & self->blocked;
    return set ? 0 : -EFAULT;
}

static long await_signal(const uint64_t *set, siginfo_t *info, const struct timespec *timeout) {
    if (!set || (timeout && !is_duration(timeout)))
        return set ? -EINVAL : -EFAULT;
    struct posix_thread *self = nsgx_posix_thread();
    nsgx_mirror_blocking(*set);
    __atomic_store_n(&self->awaited, *set & ~UNSTOPPABLE, __ATOMIC_SEQ_CST);
    long result = 0;
    while (result == 0) {
        const uint32_t wakes = self->wakes;
        result = nsgx_take_signal(self, self->awaited);
        if (result == 0)
            result = due_signals(self) ? -EINTR : nsgx_wait_for(&self->wakes, wakes, timeout) ? -EAGAIN : 0;
    }
    self->awaited = 0;
    if (result > 0 && info)
        *info = (siginfo_t){.si_signo = (int)result, .si_code = SI_USER};
    return result;
}

static long pause_thread(void) {
    return await_signal(&(uint64_t){0}, NULL, NULL);
}

static long suspend(const uint64_t *mask) {
    return !mask ? -EFAULT : nsgx_mask_while_waiting(*mask) ? -EINTR : pause_thread();
}

static long send_to(struct posix_thread *target, int number) {
    if (number < 0 || number > LAST_SIGNAL)
        return -EINVAL;
    if (number != 0 && (SIGNAL_BIT(number) & UNSTOPPABLE))
        nsgx_take_default_action(number);
    else if (number != 0)
        nsgx_send_signal(target, number);
    return 0;
}

static long signal_process(pid_t process, int number) {
    return process == OWN_PROCESS || process == 0 ? send_to(NULL, number) : -ESRCH;
}

static long signal_thread(pid_t id, int number) {
    struct posix_thread *target =
        id > 0 && (uint32_t)id <= nsgx_thread_limit() ? nsgx_posix_threads() + id - 1 : NULL;
    return target && (target->is_live || target == nsgx_posix_thread()) ? send_to(target, number) : -ESRCH;
}

static long signal_thread_of(pid_t process, pid_t id, int number) {
    return process == OWN_PROCESS ? signal_thread(id, number) : -ESRCH;
}

/* It is only remembered. A stack that overflows ends the enclave before any handler could run. */
static long set_alternate_stack(const stack_t *next, stack_t *old) {
    struct posix_thread *self = nsgx_posix_thread();
    const stack_t before = self->alternate_stack;
    if (next)
        self->alternate_stack = next->ss_flags & SS_DISABLE ? (stack_t){0} : *next;
    if (old)
        *old = before.ss_size ? before : (stack_t){.ss_flags = SS_DISABLE};
    return 0;
}

const struct system_call nsgx_signal_calls[] = {
    CALL(rt_sigaction, set_action, 0),
    CALL(rt_sigprocmask, set_mask, 0),
    CALL(rt_sigpending, list_pending, 0),
    CALL(rt_sigtimedwait, await_signal, NOT_RESTARTED),
    CALL(rt_sigsuspend, suspend, NOT_RESTARTED),
    CALL(pause, pause_thread, NOT_RESTARTED),
    CALL(kill, signal_process, 0),
    CALL(tkill, signal_thread, 0),
    CALL(tgkill, signal_thread_of, 0),
    CALL(sigaltstack, set_alternate_stack, 0),
    END_OF_CALLS,
};
