/* Signals from outside. Until a program handles or blocks a signal, the launcher's disposition is the
 * program's, and nothing here runs. */
#include "tlibs/libc/heap/arena.h"
#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/thread_block.h"
#include "tlibs/posix/host.h"
#include "tlibs/posix/signals.h"

#define STOPPING (SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define CHASE_MILLISECONDS 1
#define SLOW_CHASE_MILLISECONDS 100
#define FAST_CHASES 100
/* A thread that has taken no signal after this many is busy where no interrupt reaches it. */
#define PATIENCE 120

static volatile uint32_t lock;
static uint64_t handled, ignored, ever_blocked;
static volatile uint64_t forwarded;
static struct posix_thread *volatile chaser;
static bool has_chaser;

/* A handler may open a file, and the layer's memory comes from the heap that this thread may be amidst. */
static void on_interrupt(sgx_cpu_context_t *registers) {
    (void)registers;
    struct posix_thread *self = nsgx_posix_thread();
    if (self->is_live && due_signals(self) != 0 && !nsgx_arena_is_locked())
        nsgx_deliver_signals(self);
}

void nsgx_become_reachable(void) {
    __atomic_store_n(&nsgx_interrupt_hook, on_interrupt, __ATOMIC_RELEASE);
    nsgx_allow_interrupts();
    /* From any call, the host learns which of its threads serves this one. */
    HOST(CLOCK, CLOCK_MONOTONIC);
}

/* A wake-up or an interruption can come just before the sleep that it was meant for, so they are repeated
 * until the signal is gone. Returns how long to wait before the next round, or 0. */
static long chase(struct posix_thread *self) {
    long pause = 0;
    for (uint32_t index = 0; index < nsgx_thread_limit(); index++) {
        struct posix_thread *thread = nsgx_posix_threads() + index;
        if (!thread->is_live || (thread->pending & ~thread->blocked) == 0)
            continue;
        const volatile uint32_t *word = thread->sleeps_on;
        enter_layer(self);
        if (word)
            nsgx_futex_wake(word, INT32_MAX);
        else
            HOST(INTERRUPT, index);
        leave_layer(self);
        if (++thread->chases > PATIENCE && thread->depth == 0)
            nsgx_take_defaults_for(thread);
        pause = pause == CHASE_MILLISECONDS || thread->chases < FAST_CHASES ? CHASE_MILLISECONDS
                                                                            : SLOW_CHASE_MILLISECONDS;
    }
    return pause;
}

static void run_chaser(struct thread_start *start) {
    (void)start;
    struct posix_thread *self = nsgx_posix_thread();
    self->blocked = ~0UL;
    chaser = self;
    for (;;) {
        const long pause = chase(self);
        enter_layer(self);
        const long number = HOST(AWAIT_SIGNAL, pause);
        if (number < 0 || number > LAST_SIGNAL ||
            (number > 0 && !(SIGNAL_BIT(number) & NSGX_POSIX_FORWARDABLE)))
            nsgx_host_lied(NSGX_HOST_AWAIT_SIGNAL, "a signal that is never forwarded");
        if (number > 0)
            nsgx_send_signal(NULL, (int)number);
        leave_layer(self);
    }
}

static bool start_chaser(void) {
    static struct thread_start start = {run_chaser};
    has_chaser = has_chaser || nsgx_thread_spawn(&start) == SGX_SUCCESS;
    if (!has_chaser)
        nsgx_posix_log("no thread is left to receive signals, so the program's handlers will not run");
    return has_chaser;
}

/* A stopping signal that is only blocked is left to the host, since some threads block every signal. */
static void mirror(void) {
    const uint64_t wanted = (handled | (ever_blocked & ~STOPPING)) & NSGX_POSIX_FORWARDABLE;
    forwarded = wanted != 0 && start_chaser() ? wanted : 0;
    HOST(DISPOSITIONS, forwarded, ignored & ~forwarded & NSGX_POSIX_FORWARDABLE);
}

void nsgx_mirror_actions(uint64_t now_handled, uint64_t now_ignored) {
    if (!nsgx_is_program())
        return;
    lock_acquire(&lock);
    const bool changes = (((handled ^ now_handled) | (ignored ^ now_ignored)) & NSGX_POSIX_FORWARDABLE) != 0;
    handled = now_handled;
    ignored = now_ignored;
    if (changes)
        mirror();
    lock_release(&lock);
}

void nsgx_mirror_blocking(uint64_t blocked) {
    if (!nsgx_is_program() || (blocked & NSGX_POSIX_FORWARDABLE & ~STOPPING & ~ever_blocked) == 0)
        return;
    lock_acquire(&lock);
    ever_blocked |= blocked;
    mirror();
    lock_release(&lock);
}

void nsgx_start_chase(void) {
    if (!nsgx_is_program() || nsgx_posix_thread() == chaser)
        return;
    lock_acquire(&lock);
    if (start_chaser())
        HOST(END_AWAITING, 0);
    lock_release(&lock);
}
