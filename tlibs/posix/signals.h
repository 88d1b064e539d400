/* Signals. A handler runs on a thread as it leaves the layer, wakes from a lock's sleep or is interrupted;
 * never inside the layer.
 *
 * In a program, one more thread waits on the host for the signals that are forwarded, and chases each thread
 * that has one due (forwarding.c). The host may send any signal that a process outside could. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define SIGNAL_BIT(number) (1UL << ((number)-1))
#define LAST_SIGNAL 64

/* One for each TCS. Other threads change `pending`, `unaddressed` and `wakes`, under the lock of signals.c.
 */
struct __attribute__((aligned(64))) posix_thread {
    volatile uint32_t depth; /* of calls into the layer */
    volatile uint32_t wakes; /* a futex */
    volatile uint64_t pending;
    volatile uint64_t blocked;
    uint64_t unaddressed;      /* those pending that were sent to the process */
    volatile uint64_t awaited; /* in sigtimedwait */
    uint64_t usual_mask;       /* while a wait has its own */
    bool has_waiting_mask;
    bool is_live;
    uint32_t chases;
    const volatile uint32_t *volatile sleeps_on;
    stack_t alternate_stack;
    char name[16];
};

/* Sent to the process while every thread blocked them. */
extern volatile uint64_t nsgx_unclaimed_signals __attribute__((visibility("hidden")));

struct posix_thread *nsgx_posix_threads(void);
struct posix_thread *nsgx_posix_thread(void);

static inline void enter_layer(struct posix_thread *self) {
    self->depth++;
    __asm__ volatile("" : : : "memory");
}

static inline void leave_layer(struct posix_thread *self) {
    __asm__ volatile("" : : : "memory");
    self->depth--;
}

static inline uint64_t due_signals(const struct posix_thread *thread) {
    return (thread->pending | nsgx_unclaimed_signals) & ~thread->blocked;
}

static inline bool has_signal_work(const struct posix_thread *self) {
    return due_signals(self) != 0 || self->has_waiting_mask;
}

/* ---- signals.c: sending and delivery ---- */

enum delivery {
    DELIVERED_QUIETLY, /* no handler ran, or only those with SA_RESTART */
    DELIVERED_INTERRUPTING
};

/* Does nothing inside the layer. */
enum delivery nsgx_deliver_signals(struct posix_thread *self);
bool nsgx_signal_is_due(void);

/* To that thread, or given null to the process. */
void nsgx_send_signal(struct posix_thread *target, int number);
void nsgx_signal_self(int number);

/* Takes the lowest pending signal of the set for this thread, or returns 0. */
int nsgx_take_signal(struct posix_thread *self, uint64_t set);

/* Acts on the due signals that reached `target` by way of the process and have no handler. A handler must not
 * run here: the program counts on it to interrupt one of its own threads, never to run beside them. */
void nsgx_take_defaults_for(struct posix_thread *target);

/* As the kernel's rt_sigaction has it. */
struct signal_action {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};
void nsgx_exchange_action(int number, const struct signal_action *next, struct signal_action *old);

/* Runs the handler now, if there is one. */
bool nsgx_run_handler(struct posix_thread *self, siginfo_t *info, ucontext_t *context);

/* Makes this the thread that signals to the process go to by preference. */
void nsgx_start_signals(uint64_t ignored);

/* ---- signal_calls.c ---- */

/* Sets the mask until this call's signals have been delivered. True if one is due already. */
bool nsgx_mask_while_waiting(uint64_t mask);

/* ---- forwarding.c ---- */

/* Tells the host what the program now handles and ignores, or that it has blocked some. */
void nsgx_mirror_actions(uint64_t handled, uint64_t ignored);
void nsgx_mirror_blocking(uint64_t blocked);

/* Lets a signal interrupt this thread of a program. Call it inside the layer. */
void nsgx_become_reachable(void);

/* Another thread has a signal due. */
void nsgx_start_chase(void);

/* ---- process.c ---- */

bool nsgx_is_program(void);

/* Ends or stops the process, as the signal does where it is not handled. */
void nsgx_take_default_action(int number);
