/* Destructors of C++ and Rust thread-local objects. */
#include "tlibs/libc/thread_block.h"

#include <stdlib.h>

struct thread_local_destructor {
    void (*destroy)(void *);
    void *object;
    struct thread_local_destructor *next;
};

static void destroy_thread_locals(void) {
    struct thread_block *block = this_thread();
    while (block->thread_local_destructors) {
        struct thread_local_destructor newest = *block->thread_local_destructors;
        free(block->thread_local_destructors);
        block->thread_local_destructors = newest.next;
        newest.destroy(newest.object);
    }
    block->destroy_thread_locals = NULL;
}

int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *module) {
    (void)module;
    struct thread_block *block = this_thread();
    struct thread_local_destructor *entry = malloc(sizeof *entry);
    if (!entry) /* compilers ignore the result */
        nsgx_abort("no memory to register the destructor of a thread_local object");
    *entry = (struct thread_local_destructor){destroy, object, block->thread_local_destructors};
    block->thread_local_destructors = entry;
    block->destroy_thread_locals = destroy_thread_locals;
    return 0;
}
