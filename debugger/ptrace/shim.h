/* libsgx_ptrace, which is loaded into gdb, and shows it an app and its cells as one process.
 *
 * An enclave's addresses are reserved in its app, so the two address spaces join without a clash. This
 * library stands in for the calls through which gdb sees a process:
 *
 *   pread, pwrite   of the app's memory file go to a cell's, at that cell's addresses
 *   waitpid         tells of each cell thread as a new thread of the app, and hides the traps of normal
 * running ptrace          completes both illusions
 *
 * A copy has its original's addresses. Such relatives get the same breakpoints, and all else goes to the one
 * that the plugin last preferred.
 *
 * It has only gdb's own rights. gdb traces from one thread, and the plugin runs on that one too. */
#pragma once

#include "abi/debugger.h"
#include "abi/system.h"

#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#define SHIM_EXPORT __attribute__((visibility("default")))

typedef struct shim_cell {
    struct shim_cell *next;
    pid_t app;
    pid_t process;
    int memory; /* its memory file, or -1 if it shares the app's */
    nsgx_range ranges[2];
    nsgx_range code; /* of the enclave's file */
    uint64_t thread_local_size;
    bool has_unknown_threads;
    nsgx_debugged_compartments compartments; /* all zero if it has none */
} shim_cell;

/* Of an app or a cell. */
typedef struct shim_thread {
    struct shim_thread *next;
    pid_t id;
    pid_t process;
    bool is_of_cell;
    bool is_stepping;
    bool steps_over_call;

    int invented_status;  /* for waitpid, or 0 */
    pid_t invented_child; /* for PTRACE_GETEVENTMSG */
    int held_signal;      /* what gdb was told is SHIM_QUIET_SIGNAL */

    bool shows_crash;
    nsgx_crash crash;
    struct user_regs_struct true_registers;
} shim_thread;

/* One that gdb passes on without a word. */
#define SHIM_QUIET_SIGNAL SIGVTALRM

extern shim_cell *shim_cells;

static inline bool shim_are_relatives(const shim_cell *first, const shim_cell *second) {
    return first != second && first->app == second->app &&
           first->ranges[0].address == second->ranges[0].address;
}

/* Returns 0 or a negative errno, and a peeked word at `data`. */
#define SHIM_PTRACE(request, id, address, data) NSGX_SYSTEM(__NR_ptrace, request, id, address, data)

/* cells.c. The cell that is that process, or NULL. */
shim_cell *shim_cell_of(pid_t process);
/* Attaches to one more thread of that app's cells, and returns it, stopped; else 0. */
pid_t shim_attach_next(pid_t app);

/* memory.c. The thread pointer that libthread_db is told. */
uint64_t shim_thread_pointer(pid_t id);
/* Gives a copy its relatives' breakpoints, in place of those that its snapshot had. */
void shim_inherit_breakpoints(const shim_cell *cell);

/* threads.c */
shim_thread *shim_thread_of(pid_t id);
void shim_note_cell(pid_t process);

/* stops.c. The first returns false if it has let the thread go on, and may change the status. The second
 * returns the signal to deliver in place of gdb's. */
bool shim_admit_stop(shim_thread *thread, int *status);
long shim_prepare_resumption(shim_thread *thread, long signal_number);
