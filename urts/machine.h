/* Whether this machine can run a cell. In C, for libsgx_capable. */
#pragma once

#include "support/valgrind_requests.h"

#include <asm/hwcap2.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* What it lacks, or NULL. */
static inline const char *nsgx_machine_problem(void) {
    /* An empty range tests only whether the kernel knows the advice. */
    if (madvise(NULL, 0, MADV_POPULATE_WRITE) != 0)
        return "NestedSGX needs Linux 5.14 or newer";
    if (prctl(PR_GET_SECCOMP) < 0)
        return "NestedSGX needs a kernel with seccomp";
    /* Valgrind hides them from the app, but does not run the cell. */
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) && !nsgx_ask_valgrind(NSGX_RUNNING_ON_VALGRIND, 0, 0))
        return "NestedSGX needs the FSGSBASE instructions, which this processor lacks or the kernel's "
               "nofsgsbase "
               "option turns off";
    return NULL;
}
