/* Which of a cell thread's signals gdb hears of. Nearly all are the cell's own business: leaves, system
 * calls, borrowing, and faults that the enclave handles. Only the cell can tell that one was fatal, and only
 * later. */
#include "abi/debugger.h"
#include "abi/thread_flags.h"
#include "debugger/ptrace/shim.h"

#include <signal.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define TRAP_FLAG 0x100UL
#define BREAKPOINT 0xcc

static bool read_memory(const shim_thread *thread, uint64_t address, void *content, size_t size) {
    const struct iovec here = {content, size}, there = {(void *)address, size};
    return process_vm_readv(thread->id, &here, 1, &there, 1, 0) == (ssize_t)size;
}

static int signal_of(const nsgx_crash *crash) {
    if (crash->cause.text[0] != '\0')
        return SIGABRT;
    switch (crash->fault.vector) {
    case NSGX_VECTOR_DE:
    case NSGX_VECTOR_MF:
    case NSGX_VECTOR_XM:
        return SIGFPE;
    case NSGX_VECTOR_UD:
        return SIGILL;
    default:
        return SIGSEGV;
    }
}

/* Puts the thread back where the enclave failed, and returns the signal that a process would have got. */
static int show_crash(shim_thread *thread, const struct user_regs_struct *registers) {
    thread->shows_crash = true;
    thread->true_registers = *registers;
    const nsgx_registers *at = &thread->crash.registers;
    struct user_regs_struct shown = *registers;
    shown.rax = at->rax, shown.rbx = at->rbx, shown.rcx = at->rcx, shown.rdx = at->rdx;
    shown.rsi = at->rsi, shown.rdi = at->rdi, shown.rbp = at->rbp, shown.rsp = at->rsp;
    shown.r8 = at->r8, shown.r9 = at->r9, shown.r10 = at->r10, shown.r11 = at->r11;
    shown.r12 = at->r12, shown.r13 = at->r13, shown.r14 = at->r14, shown.r15 = at->r15;
    shown.rip = at->rip, shown.eflags = at->rflags & ~TRAP_FLAG;
    shown.orig_rax = -1; /* in no system call */
    SHIM_PTRACE(PTRACE_SETREGS, thread->id, 0, &shown);

    siginfo_t cause = {.si_signo = signal_of(&thread->crash), .si_code = SI_KERNEL};
    cause.si_addr = (void *)thread->crash.fault.address;
    SHIM_PTRACE(PTRACE_SETSIGINFO, thread->id, 0, &cause);
    return cause.si_signo;
}

/* A function that gdb has called returns to a breakpoint on the stack, which cannot be executed. */
static bool ends_call_from_gdb(const shim_thread *thread, const siginfo_t *cause, uint64_t rip) {
    uint8_t code = 0;
    return cause->si_signo == SIGSEGV && (uint64_t)cause->si_addr == rip &&
           read_memory(thread, rip, &code, 1) && code == BREAKPOINT;
}

/* Whether the same instruction runs again afterwards, if anything does. */
static bool is_retried(const siginfo_t *cause) {
    return cause->si_signo == CELL_INTERRUPT_SIGNAL ||
           ((cause->si_signo == SIGSEGV || cause->si_signo == SIGBUS) && cause->si_code != SI_KERNEL);
}

/* No fault there is handled: each stops the compartment. */
static bool is_fault_of_compartment(const shim_thread *thread, const siginfo_t *cause, uint64_t thread_data) {
    const shim_cell *cell = shim_cell_of(thread->process);
    nsgx_crossing crossing;
    return cell && cell->compartments.marker && cause->si_code > 0 &&
           read_memory(thread, thread_data + NSGX_CROSSING_OFFSET, &crossing, sizeof crossing) &&
           crossing.core_stack != 0;
}

static bool admit_trap(shim_thread *thread, struct user_regs_struct *registers, const siginfo_t *cause) {
    /* A step over `syscall` is also reported as the call ends, by when its SIGSYS has started the handler. */
    const bool is_early = thread->steps_over_call && cause->si_code == TRAP_BRKPT;
    thread->steps_over_call = false;
    if (is_early) {
        SHIM_PTRACE(PTRACE_CONT, thread->id, 0, 0);
        return false;
    }
    /* The kernel hides the flag of its own steps, so this one is from shim_admit_stop. */
    if (!(registers->eflags & TRAP_FLAG))
        return true;
    registers->eflags &= ~TRAP_FLAG;
    SHIM_PTRACE(PTRACE_SETREGS, thread->id, 0, registers);
    if (thread->is_stepping || cause->si_code != TRAP_TRACE)
        return true;
    SHIM_PTRACE(PTRACE_CONT, thread->id, 0, 0);
    return false;
}

bool shim_admit_stop(shim_thread *thread, int *status) {
    const int number = WSTOPSIG(*status);
    const bool is_event = *status >> 16 != 0;
    const bool is_caught = number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
                           number == SIGSYS || number == SIGTRAP || number == CELL_INTERRUPT_SIGNAL;
    struct user_regs_struct registers = {0};
    siginfo_t cause = {0};
    if (is_event || !is_caught || SHIM_PTRACE(PTRACE_GETREGS, thread->id, 0, &registers) < 0 ||
        SHIM_PTRACE(PTRACE_GETSIGINFO, thread->id, 0, &cause) < 0 ||
        ends_call_from_gdb(thread, &cause, registers.rip))
        return true;
    if (number == SIGTRAP)
        return admit_trap(thread, &registers, &cause);
    if (is_fault_of_compartment(thread, &cause, registers.gs_base))
        return true;
    if (number == CELL_INTERRUPT_SIGNAL && registers.r10 == NSGX_DEBUGGER_CRASH &&
        read_memory(thread, registers.r8, &thread->crash, sizeof thread->crash)) {
        *status = W_STOPCODE(show_crash(thread, &registers));
        return true;
    }

    if (thread->is_stepping && is_retried(&cause)) {
        /* gdb may hold every other thread, the lender too. For a signal, it lets all run until this one is
         * back. */
        thread->held_signal = number;
        *status = W_STOPCODE(SHIM_QUIET_SIGNAL);
        return true;
    }
    if (thread->is_stepping) {
        /* The handler runs freely, and the step ends once it has restored these flags. */
        registers.eflags |= TRAP_FLAG;
        thread->steps_over_call = number == SIGSYS;
        SHIM_PTRACE(PTRACE_SETREGS, thread->id, 0, &registers);
    }
    SHIM_PTRACE(PTRACE_CONT, thread->id, 0, number);
    return false;
}

long shim_prepare_resumption(shim_thread *thread, long signal_number) {
    if (signal_number == SHIM_QUIET_SIGNAL && thread->held_signal != 0)
        return thread->held_signal;
    /* Anywhere else, gdb is calling a function, and comes back to the crash. */
    struct user_regs_struct registers = {0};
    if (!thread->shows_crash || SHIM_PTRACE(PTRACE_GETREGS, thread->id, 0, &registers) < 0 ||
        registers.rip != thread->crash.registers.rip || registers.rsp != thread->crash.registers.rsp)
        return signal_number;
    thread->shows_crash = false;
    SHIM_PTRACE(PTRACE_SETREGS, thread->id, 0, &thread->true_registers);
    return 0;
}
