/* An enclave handles exceptions only on a thread's own stack, so user contexts are refused. Libraries that
 * name them, as OpenSSL does for its asynchronous jobs, test getcontext first. */
#include "tlibs/libc/fatal.h"

#include <errno.h>
#include <stddef.h>
#include <ucontext.h>

static int refuse(void) {
    errno = ENOSYS;
    return -1;
}

int getcontext(ucontext_t *context) {
    (void)context;
    return refuse();
}

int setcontext(const ucontext_t *context) {
    (void)context;
    return refuse();
}

int swapcontext(ucontext_t *saved, const ucontext_t *context) {
    (void)saved;
    return setcontext(context);
}

void makecontext(ucontext_t *context, void (*function)(), int count, ...) {
    (void)context;
    (void)function;
    (void)count;
    nsgx_abort_with("makecontext is not supported in an enclave", NULL);
}
