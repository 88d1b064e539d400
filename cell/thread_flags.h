#pragma once

#include <sched.h>

/* The only clone that the seccomp list admits. */
#define CELL_THREAD_FLAGS (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM)
