/* The cells that the plugin has named. */
#include "debugger/ptrace/shim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

shim_cell *shim_cells;

/* Undoes what sgx-gdb did to load this, so that the app inherits none of it. */
__attribute__((constructor)) static void leave_environment(void) {
    static const char own_entry[] = "/proc/self/fd/9";
    const char *list = getenv("LD_PRELOAD");
    if (!list || strncmp(list, own_entry, sizeof own_entry - 1) != 0)
        return;
    close(9);
    if (list[sizeof own_entry - 1] == ':')
        setenv("LD_PRELOAD", list + sizeof own_entry, 1);
    else
        unsetenv("LD_PRELOAD");
}

/* `ranges` are the enclave's, the cell's own and the enclave's code. Returns 0 or an errno. */
SHIM_EXPORT int nsgx_add_cell(pid_t app, pid_t process, bool is_isolated, const nsgx_range ranges[3],
                              uint64_t thread_local_size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", process);
    /* The kernel judges this as it would PTRACE_ATTACH. */
    const int memory = is_isolated ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (is_isolated && memory < 0)
        return errno;
    shim_cell *cell = malloc(sizeof *cell);
    if (!cell) {
        close(memory);
        return ENOMEM;
    }
    *cell = (shim_cell){.next = shim_cells,
                        .app = app,
                        .process = process,
                        .memory = memory,
                        .ranges = {ranges[0], ranges[1]},
                        .code = ranges[2],
                        .thread_local_size = thread_local_size,
                        .has_unknown_threads = true};
    shim_inherit_breakpoints(cell);
    shim_cells = cell;
    shim_note_cell(process);
    return 0;
}

shim_cell *shim_cell_of(pid_t process) {
    shim_cell *cell = shim_cells;
    while (cell && cell->process != process)
        cell = cell->next;
    return cell;
}

SHIM_EXPORT void nsgx_set_compartments(pid_t process, const nsgx_debugged_compartments *state) {
    shim_cell *cell = shim_cell_of(process);
    if (cell)
        cell->compartments = *state;
}

static shim_cell *take_out(pid_t process) {
    for (shim_cell **link = &shim_cells; *link; link = &(*link)->next) {
        shim_cell *cell = *link;
        if (cell->process == process) {
            *link = cell->next;
            return cell;
        }
    }
    return NULL;
}

/* Its threads stay until they end. */
SHIM_EXPORT void nsgx_remove_cell(pid_t process) {
    shim_cell *cell = take_out(process);
    if (cell)
        close(cell->memory);
    free(cell);
}

SHIM_EXPORT void nsgx_prefer_cell(pid_t process) {
    shim_cell *cell = take_out(process);
    if (cell) {
        cell->next = shim_cells;
        shim_cells = cell;
    }
}

/* False also for a thread that is traced already. */
static bool attach(pid_t id) {
    if (SHIM_PTRACE(PTRACE_ATTACH, id, 0, 0) < 0)
        return false;
    for (;;) {
        int status = 0;
        const long result = NSGX_SYSTEM(__NR_wait4, id, &status, __WALL);
        if (result == -EINTR)
            continue;
        if (result < 0 || !WIFSTOPPED(status))
            return false;
        if (WSTOPSIG(status) == SIGSTOP)
            return SHIM_PTRACE(PTRACE_SETOPTIONS, id, 0, PTRACE_O_TRACECLONE) == 0;
        SHIM_PTRACE(PTRACE_CONT, id, 0, WSTOPSIG(status));
    }
}

/* The first thread comes first, and is the only one that starts others. */
static pid_t attach_next_of(const shim_cell *cell) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", cell->process);
    DIR *threads = opendir(path);
    if (!threads)
        return 0;
    pid_t attached = 0;
    for (const struct dirent *entry; attached == 0 && (entry = readdir(threads));) {
        const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0 && attach(id))
            attached = id;
    }
    closedir(threads);
    return attached;
}

pid_t shim_attach_next(pid_t app) {
    for (shim_cell *cell = shim_cells; cell; cell = cell->next) {
        if (cell->app != app || !cell->has_unknown_threads)
            continue;
        const pid_t id = attach_next_of(cell);
        if (id != 0)
            return id;
        cell->has_unknown_threads = false;
    }
    return 0;
}
