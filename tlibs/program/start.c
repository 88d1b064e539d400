/* From the launcher's one ECALL to main. */
#include "nsgx_program_t.h"
#include "tlibs/libc/fatal.h"
#include "tlibs/posix/process.h"
#include "tlibs/pthread/stack.h"
#include "trts/runtime.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **arguments, char **variables);

void nsgx_run_init_section(void);

/* nsgx-cc defines this. */
extern const unsigned long nsgx_program_stack_size;

/* Constructors need the large stack and the arguments too. */
const bool nsgx_constructs_itself = true;

/* musl's own has 1 KiB, and each write leaves the enclave. */
static void enlarge_output_buffer(void) {
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, sizeof buffer);
}

static void set_default_stack_size(size_t size) {
    nsgx_default_stack_size = size;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);
    pthread_setattr_default_np(&attributes);
}

static void run_main(void *unused) {
    (void)unused;
    int count = 0;
    char **arguments = nsgx_posix_start_program(&count);
    set_default_stack_size(nsgx_program_stack_size);
    enlarge_output_buffer();
    nsgx_run_init_section();
    errno = 0;
    nsgx_run_constructors(count, arguments, environ);
    exit(main(count, arguments, environ));
}

void nsgx_program_run(void) {
    /* The host may call again, on any TCS. */
    static bool has_started;
    if (__atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED))
        nsgx_abort("the host started the program twice");
    struct heap_stack stack;
    if (!nsgx_allocate_stack(nsgx_program_stack_size, &stack))
        nsgx_abort_with("there is no memory for the stack of main", NULL);
    nsgx_run_on_heap_stack(stack, run_main, NULL);
}
