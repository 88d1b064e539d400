#pragma once

#include <sched.h>

/* The only clone that the seccomp list admits. */
#define CELL_THREAD_FLAGS (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM)

#define CELL_INTERRUPT_SIGNAL SIGURG

/* How many files from the monitor a cell can have open. They get the numbers from 0. */
#define CELL_SENT_FILE_LIMIT 2

/* Stands in the seccomp list for a number that is known only at run time. No process has it. */
#define CELL_OWN_PROCESS_ID 0x7f1d1d1dU
