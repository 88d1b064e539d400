/* The private structures of musl 1.2 that its start-up code would fill, and that we fill instead.
 * tests/libc exercises each field through the musl function that reads it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct musl_locale {
    const void *categories[6]; /* all null in the C locale */
};

struct musl_globals {
    char can_do_threads;
    char threaded; /* new streams get a lock */
    char secure;
    signed char need_locks;
    int other_threads;
    const size_t *auxiliary_vector;
    size_t tls[4];
    size_t page_size;
    struct musl_locale locale;
};
_Static_assert(offsetof(struct musl_globals, page_size) == 0x30, "musl's layout");

/* What FS points at. */
struct musl_thread {
    struct musl_thread *self;
    void *dynamic_tls;
    struct musl_thread *previous;
    struct musl_thread *next;
    void (*system_call)(void); /* musl has this only on other processors; see system_call_entry.S */
    uintptr_t canary;
    int id; /* non-zero, for the owner of a stream's lock */
    int error_number;
    uintptr_t unused2[14];
    struct musl_locale *locale;
    uintptr_t unused3[3];
};
_Static_assert(offsetof(struct musl_thread, system_call) == 0x20, "see system_call_detours.py");
_Static_assert(offsetof(struct musl_thread, canary) == 0x28, "the compilers' ABI");
_Static_assert(offsetof(struct musl_thread, locale) == 0xa8, "musl's layout");

struct musl_stream {
    char unused[140];
    int lock; /* -1 turns locking off */
};

extern struct musl_globals __libc;

/* Defines a second name for a function of this file, such as the one that musl's own members call. */
#define ALIAS(name, target) extern __typeof__(target)(name) __attribute__((alias(#target)))
