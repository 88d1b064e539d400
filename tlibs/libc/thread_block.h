/* The library's state for one TCS. Unlike TLS, it survives from one root ECALL to the next. */
#pragma once

#include "tlibs/libc/musl_private.h"
#include "tlibs/pthread/stack.h"
#include "trts/runtime.h"

/* Enough for the C++ runtime, which must be able to throw when the heap is full. */
#define INLINE_KEY_COUNT 8

struct key_value {
    void *value;
    uint64_t generation;
};

struct thread_block {
    struct musl_thread musl;
    struct heap_cache *heap_cache;

    /* Each is set only while it has work to do, and clears itself. */
    void (*destroy_thread_locals)(void);
    void (*destroy_key_values)(void);

    struct thread_local_destructor *thread_local_destructors;
    struct created_thread *created_thread; /* null unless pthread_create started this thread */
    struct __ptcb *cleanup_handlers;
    struct heap_stack heap_stack; /* of the latest thread on this TCS */
    struct key_value *further_keys;
    struct key_value inline_keys[INLINE_KEY_COUNT];
};
_Static_assert(sizeof(struct thread_block) <= NSGX_LIBC_THREAD_SIZE, "trts reserves this much");

static inline struct thread_block *this_thread(void) {
    struct thread_block *block;
    __asm__("mov %%fs:0, %0" : "=r"(block));
    return block;
}

/* What to pass to nsgx_thread_spawn: the new thread calls run(start). */
struct thread_start {
    void (*run)(struct thread_start *start);
};
