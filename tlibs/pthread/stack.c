#include "tlibs/pthread/stack.h"

#include "tlibs/libc/own_memory.h"
#include "tlibs/libc/thread_block.h"

#include <limits.h>

/* An exception saves all vector state on the stack, which code that asks for a tiny one does not expect. */
#define EXCEPTION_ROOM (16UL << 10)

size_t nsgx_default_stack_size;

bool nsgx_allocate_stack(size_t size, struct heap_stack *stack) {
    if (size > SIZE_MAX / 2)
        return false;
    size = (size + EXCEPTION_ROOM + PAGESIZE - 1) & ~(PAGESIZE - 1UL);
    char *guard = own_allocate_aligned(STACK_GUARD_SIZE + size, PAGESIZE);
    if (!guard || !nsgx_set_guard(guard, STACK_GUARD_SIZE, true)) {
        own_free(guard);
        return false;
    }
    *stack = (struct heap_stack){guard + STACK_GUARD_SIZE, size};
    return true;
}

void nsgx_free_stack(struct heap_stack stack) {
    if (stack.size != 0 && nsgx_set_guard(stack.start - STACK_GUARD_SIZE, STACK_GUARD_SIZE, false))
        own_free(stack.start - STACK_GUARD_SIZE);
}

void nsgx_run_on_heap_stack(struct heap_stack stack, void (*function)(void *), void *argument) {
    nsgx_free_stack(this_thread()->heap_stack);
    this_thread()->heap_stack = stack;
    nsgx_run_on_stack(stack.start, stack.size, function, argument);
}
