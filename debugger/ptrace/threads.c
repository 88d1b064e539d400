/* ptrace and waitpid, as they would be if cell threads were the app's. */
#include "debugger/ptrace/shim.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLONE_STATUS (W_STOPCODE(SIGTRAP) | PTRACE_EVENT_CLONE << 16)

static shim_thread *threads;
static bool fakes_next_step;

static pid_t process_of(pid_t id) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", id);
    FILE *status = fopen(line, "re");
    if (!status)
        return 0;
    pid_t process = 0;
    while (process == 0 && fgets(line, sizeof line, status))
        if (strncmp(line, "Tgid:", 5) == 0)
            process = (pid_t)strtol(line + 5, NULL, 10);
    fclose(status);
    return process;
}

shim_thread *shim_thread_of(pid_t id) {
    for (shim_thread *thread = threads; thread; thread = thread->next)
        if (thread->id == id)
            return thread;
    shim_thread *thread = malloc(sizeof *thread);
    if (!thread)
        abort(); /* as gdb does */
    *thread = (shim_thread){.next = threads, .id = id, .process = process_of(id)};
    thread->is_of_cell = shim_cell_of(thread->process) != NULL;
    return threads = thread;
}

static void forget_thread(pid_t id) {
    for (shim_thread **link = &threads; *link; link = &(*link)->next) {
        shim_thread *thread = *link;
        if (thread->id == id) {
            *link = thread->next;
            free(thread);
            return;
        }
    }
}

/* In shared mode the app cloned it, so gdb has seen it already. */
void shim_note_cell(pid_t process) {
    for (shim_thread *thread = threads; thread; thread = thread->next)
        thread->is_of_cell |= thread->process == process;
}

/* gdb hears of threads only while the app runs. After this, one `stepi` tells it of all, and moves nothing.
 */
SHIM_EXPORT void nsgx_fake_next_step(bool fakes) {
    fakes_next_step = fakes;
}

static void invent_stop(shim_thread *thread, int status) {
    thread->invented_status = status;
    kill(getpid(), SIGCHLD);
}

/* Whether the thread stays where it is, to stop at once as if it had cloned a cell's thread. */
static bool introduces_cell_thread(shim_thread *thread, bool steps) {
    /* The first step is over the plugin's breakpoint. Newer gdbs would move a child that was cloned there. */
    if (steps && !thread->is_stepping && !fakes_next_step)
        return false;
    thread->invented_child = shim_attach_next(thread->process);
    if (thread->invented_child != 0) {
        shim_thread_of(thread->invented_child)->invented_status = W_STOPCODE(SIGSTOP);
        invent_stop(thread, CLONE_STATUS);
    }
    return thread->invented_child != 0;
}

static long resume(enum __ptrace_request request, shim_thread *thread, long signal_number) {
    const bool steps = request == PTRACE_SINGLESTEP;
    thread->invented_child = 0;
    if (request != PTRACE_DETACH && signal_number == 0 && introduces_cell_thread(thread, steps))
        return 0;
    if (steps && fakes_next_step) {
        invent_stop(thread, W_STOPCODE(SIGTRAP));
        return 0;
    }
    thread->is_stepping = steps;
    if (thread->is_of_cell)
        signal_number = shim_prepare_resumption(thread, signal_number);
    const pid_t id = thread->id;
    if (request == PTRACE_DETACH)
        forget_thread(id);
    return SHIM_PTRACE(request, id, 0, signal_number);
}

static long serve(enum __ptrace_request request, pid_t id, uint64_t address, uint64_t data) {
    switch (request) {
    case PTRACE_CONT:
    case PTRACE_SYSCALL:
    case PTRACE_SINGLESTEP:
    case PTRACE_DETACH:
        return resume(request, shim_thread_of(id), (long)data);
    case PTRACE_GETEVENTMSG:
        if (shim_thread_of(id)->invented_child == 0)
            break;
        *(uint64_t *)data = shim_thread_of(id)->invented_child;
        return 0;
    case PTRACE_PEEKUSER:
        if (address != offsetof(struct user_regs_struct, fs_base) || !shim_thread_of(id)->is_of_cell)
            break;
        *(uint64_t *)data = shim_thread_pointer(id);
        return 0;
    default:
        break;
    }
    return SHIM_PTRACE(request, id, address, data);
}

SHIM_EXPORT long ptrace(enum __ptrace_request request, ...) {
    va_list arguments;
    va_start(arguments, request);
    const pid_t id = va_arg(arguments, pid_t);
    const uint64_t address = va_arg(arguments, uint64_t), data = va_arg(arguments, uint64_t);
    va_end(arguments);

    const bool peeks = request == PTRACE_PEEKTEXT || request == PTRACE_PEEKDATA || request == PTRACE_PEEKUSER;
    long word = 0;
    const long result = serve(request, id, address, peeks ? (uint64_t)&word : data);
    errno = result < 0 ? (int)-result : 0;
    return result < 0 ? -1 : peeks ? word : result;
}

static pid_t take_stop(pid_t wanted, int *status, int options) {
    for (shim_thread *thread = threads; thread; thread = thread->next) {
        if (thread->invented_status != 0 && (wanted == thread->id || (wanted == -1 && !thread->is_of_cell))) {
            *status = thread->invented_status;
            thread->invented_status = 0;
            return thread->id;
        }
    }
    for (;;) {
        const pid_t id = wait4(wanted, status, options, NULL);
        if (id > 0 && !WIFSTOPPED(*status)) {
            /* A cell ends by SIGKILL, which gdb would take for the end of the whole app. */
            if (shim_thread_of(id)->is_of_cell)
                *status = W_EXITCODE(0, 0);
            forget_thread(id);
        }
        if (id <= 0 || !WIFSTOPPED(*status) || !shim_thread_of(id)->is_of_cell ||
            shim_admit_stop(shim_thread_of(id), status))
            return id;
    }
}

SHIM_EXPORT pid_t waitpid(pid_t wanted, int *status, int options) {
    int unwanted = 0;
    return take_stop(wanted, status ? status : &unwanted, options);
}
