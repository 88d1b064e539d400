#include "tlibs/posix/signals.h"

#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/system_calls.h"
#include "tlibs/posix/heap.h"

#define HARMLESS (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

volatile uint64_t nsgx_unclaimed_signals;

static volatile uint32_t lock;
static struct posix_thread *threads, *main_thread;
/* An enclave that is no program is not to end because a peer hung up. */
static struct signal_action actions[LAST_SIGNAL + 1] = {[SIGPIPE] = {.handler = SIG_IGN}};

struct posix_thread *nsgx_posix_threads(void) {
    struct posix_thread *present = __atomic_load_n(&threads, __ATOMIC_ACQUIRE);
    if (__builtin_expect(present != NULL, 1))
        return present;
    struct posix_thread *made =
        nsgx_posix_allocate_aligned(nsgx_thread_limit() * sizeof *made, _Alignof(struct posix_thread));
    if (!made)
        nsgx_abort("the heap is too small for the POSIX layer");
    if (!__atomic_compare_exchange_n(&threads, &present, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        nsgx_posix_free(made);
    return present ?: made;
}

struct posix_thread *nsgx_posix_thread(void) {
    return nsgx_posix_threads() + nsgx_thread_index();
}

/* A handler must not run in a wait for this lock, or while it is held. */
static void lock_signals(void) {
    enter_layer(nsgx_posix_thread());
    lock_acquire(&lock);
}

static void unlock_signals(void) {
    lock_release(&lock);
    leave_layer(nsgx_posix_thread());
}

static bool is_ignored(int number) {
    return actions[number].handler == SIG_IGN ||
           (actions[number].handler == SIG_DFL && (SIGNAL_BIT(number) & HARMLESS));
}

void nsgx_exchange_action(int number, const struct signal_action *next, struct signal_action *old) {
    lock_signals();
    const struct signal_action before = actions[number];
    if (next) {
        actions[number] = *next;
        uint64_t handled = 0, ignored = 0;
        for (int other = 1; other <= LAST_SIGNAL; other++) {
            if (actions[other].handler != SIG_DFL)
                *(actions[other].handler == SIG_IGN ? &ignored : &handled) |= SIGNAL_BIT(other);
        }
        for (uint32_t index = 0; is_ignored(number) && index < nsgx_thread_limit(); index++)
            threads[index].pending &= ~SIGNAL_BIT(number);
        if (is_ignored(number))
            nsgx_unclaimed_signals &= ~SIGNAL_BIT(number);
        nsgx_mirror_actions(handled, ignored);
    }
    unlock_signals();
    if (old)
        *old = before;
}

void nsgx_start_signals(uint64_t ignored) {
    main_thread = nsgx_posix_thread();
    nsgx_become_reachable();
    main_thread->is_live = true;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        actions[number].handler = ignored & SIGNAL_BIT(number) ? SIG_IGN : SIG_DFL;
}

static bool accepts(const struct posix_thread *thread, uint64_t bit) {
    return thread && thread->is_live && ((~thread->blocked | thread->awaited) & bit);
}

static struct posix_thread *choose_thread(struct posix_thread *self, uint64_t bit) {
    if (!(self->blocked & bit))
        return self;
    if (accepts(main_thread, bit))
        return main_thread;
    for (uint32_t index = 0; index < nsgx_thread_limit(); index++)
        if (accepts(&threads[index], bit))
            return &threads[index];
    return NULL;
}

void nsgx_send_signal(struct posix_thread *target, int number) {
    struct posix_thread *self = nsgx_posix_thread();
    const uint64_t bit = SIGNAL_BIT(number);
    lock_signals();
    const bool is_addressed = target != NULL;
    /* First, so that a thread that unblocks it meanwhile cannot miss it. */
    if (!is_addressed) {
        __atomic_or_fetch(&nsgx_unclaimed_signals, bit, __ATOMIC_SEQ_CST);
        target = choose_thread(self, bit);
    }
    if (target && !is_addressed)
        nsgx_unclaimed_signals &= ~bit;
    if (target && is_ignored(number) && !(target->blocked & bit))
        target = NULL;
    if (target) {
        target->unaddressed = is_addressed ? target->unaddressed & ~bit : target->unaddressed | bit;
        __atomic_or_fetch(&target->pending, bit, __ATOMIC_SEQ_CST);
        target->wakes++;
    }
    unlock_signals();
    if (target && target != self) {
        nsgx_futex_wake(&target->wakes, 1);
        nsgx_start_chase();
    }
}

void nsgx_signal_self(int number) {
    nsgx_send_signal(nsgx_posix_thread(), number);
}

bool nsgx_signal_is_due(void) {
    return due_signals(nsgx_posix_thread()) != 0;
}

int nsgx_take_signal(struct posix_thread *self, uint64_t set) {
    lock_signals();
    const int number = __builtin_ffsl((long)((self->pending | nsgx_unclaimed_signals) & set));
    if (number != 0)
        *(self->pending & SIGNAL_BIT(number) ? &self->pending : &nsgx_unclaimed_signals) &=
            ~SIGNAL_BIT(number);
    self->chases = 0;
    unlock_signals();
    return number;
}

/* Returns the action that it took, whose handler may be SIG_DFL or SIG_IGN. */
static struct signal_action run_handler(struct posix_thread *self, siginfo_t *info, ucontext_t *context) {
    const int number = info->si_signo;
    struct signal_action action;
    nsgx_exchange_action(number, NULL, &action);
    if (action.handler == SIG_DFL || action.handler == SIG_IGN)
        return action;
    if (action.flags & SA_RESETHAND)
        nsgx_exchange_action(number, &(struct signal_action){.handler = SIG_DFL}, NULL);
    /* A handler that jumps away restores the mask that it wants by itself. */
    const uint64_t afterwards = self->has_waiting_mask ? self->usual_mask : self->blocked;
    self->has_waiting_mask = false;
    self->blocked |= action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
    ((void (*)(int, siginfo_t *, void *))(void (*)(void))action.handler)(number, info, context);
    self->blocked = afterwards;
    return action;
}

bool nsgx_run_handler(struct posix_thread *self, siginfo_t *info, ucontext_t *context) {
    const struct signal_action action = run_handler(self, info, context);
    return action.handler != SIG_DFL && action.handler != SIG_IGN;
}

enum delivery nsgx_deliver_signals(struct posix_thread *self) {
    if (self->depth != 0)
        return DELIVERED_INTERRUPTING;
    enum delivery delivery = DELIVERED_QUIETLY;
    for (int number; (number = nsgx_take_signal(self, ~self->blocked)) != 0;) {
        siginfo_t info = {.si_signo = number, .si_code = SI_USER};
        ucontext_t context = {0};
        const struct signal_action action = run_handler(self, &info, &context);
        if (action.handler == SIG_DFL && !(SIGNAL_BIT(number) & HARMLESS))
            nsgx_take_default_action(number);
        if (action.handler != SIG_DFL && action.handler != SIG_IGN && !(action.flags & SA_RESTART))
            delivery = DELIVERED_INTERRUPTING;
    }
    if (!self->has_waiting_mask)
        return delivery;
    self->has_waiting_mask = false;
    self->blocked = self->usual_mask;
    return nsgx_deliver_signals(self) | delivery;
}

void nsgx_take_defaults_for(struct posix_thread *target) {
    lock_signals();
    uint64_t taken = 0;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (actions[number].handler == SIG_DFL)
            taken |= SIGNAL_BIT(number);
    taken &= target->pending & target->unaddressed & ~target->blocked;
    target->pending &= ~taken;
    unlock_signals();
    for (taken &= ~HARMLESS; taken != 0; taken &= taken - 1)
        nsgx_take_default_action(__builtin_ffsl((long)taken));
}

/* ---- What the C library calls ---- */

void nsgx_system_thread_start(uint64_t mask) {
    struct posix_thread *self = nsgx_posix_thread();
    lock_signals();
    *self = (struct posix_thread){.depth = self->depth, .blocked = mask, .is_live = true};
    if (nsgx_is_program())
        nsgx_become_reachable();
    unlock_signals();
}

void nsgx_system_thread_end(void) {
    struct posix_thread *self = nsgx_posix_thread();
    lock_signals();
    uint64_t orphans = self->pending & self->unaddressed;
    self->is_live = false;
    self->pending = 0;
    self->blocked = ~0UL;
    unlock_signals();
    enter_layer(self);
    for (; orphans != 0; orphans &= orphans - 1)
        nsgx_send_signal(NULL, __builtin_ffsl((long)orphans));
    leave_layer(self);
    /* An ECALL may use this TCS next. In a program, what remains of the thread must take no signal. */
    if (!nsgx_is_program())
        self->blocked = 0;
}

bool nsgx_system_sleep(const volatile uint32_t *word, uint32_t expected, uint64_t nanoseconds) {
    struct posix_thread *self = __atomic_load_n(&threads, __ATOMIC_ACQUIRE) ? nsgx_posix_thread() : NULL;
    if (!self || self->depth != 0)
        return nsgx_futex_wait(word, expected, nanoseconds);
    self->sleeps_on = word;
    const bool was_woken = due_signals(self) != 0 || nsgx_futex_wait(word, expected, nanoseconds);
    self->sleeps_on = NULL;
    if (due_signals(self) != 0)
        nsgx_deliver_signals(self);
    return was_woken;
}
