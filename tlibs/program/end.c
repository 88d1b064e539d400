/* The ways in which a program ends itself, where a plain enclave would crash (tlibs/libc/fatal.c). */
#include "tlibs/libc/fatal.h"
#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/thread_block.h"
#include "tlibs/posix/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

void nsgx_run_fini_section(void);

void nsgx_program_finish(void) {
    /* A second thread waits here for the end. A handler may call exit again. */
    static volatile uint32_t lock;
    static const struct thread_block *volatile exiting;
    const struct thread_block *self = this_thread();
    if (exiting != self)
        lock_acquire(&lock);
    exiting = self;

    if (self->destroy_thread_locals)
        self->destroy_thread_locals();
    nsgx_libc_finish();
    static bool has_run_destructors;
    if (!has_run_destructors) {
        has_run_destructors = true;
        nsgx_run_destructors();
        nsgx_run_fini_section();
    }
    fflush(NULL);
}

void nsgx_program_exit(int status) {
    nsgx_posix_exit(status);
}

/* Not through stdio, whose state may be what is wrong. */
void nsgx_program_abort(const char *cause) {
    const struct iovec line[] = {{program_invocation_short_name, strlen(program_invocation_short_name)},
                                 {": ", 2},
                                 {(void *)cause, strlen(cause)},
                                 {"\n", 1}};
    writev(STDERR_FILENO, line, sizeof line / sizeof *line);
    abort();
}

__attribute__((noreturn)) void __stack_chk_fail(void) {
    nsgx_abort_with("stack smashing detected: a buffer on the stack was overrun", NULL);
}
