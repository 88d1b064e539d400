/* Stacks from the heap. MRENCLAVE covers every byte of a TCS's stack, at 1 ms for each MiB, so a program's
 * threads run on these instead. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define STACK_GUARD_SIZE (64UL << 10)

/* The guard lies below `start`. */
struct heap_stack {
    char *start;
    size_t size;
};

/* For threads without attributes. Zero, as at first, keeps every thread on the stack of its TCS. */
extern size_t nsgx_default_stack_size;

bool nsgx_allocate_stack(size_t size, struct heap_stack *stack);

/* An empty one is ignored. */
void nsgx_free_stack(struct heap_stack stack);

/* Takes over the stack. A thread may end while on it, so it is freed only when the TCS is next used. */
void nsgx_run_on_heap_stack(struct heap_stack stack, void (*function)(void *), void *argument);
