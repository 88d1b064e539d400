/* Where the C library's system calls go, since there is no kernel to take them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Every call that the library makes arrives here. The result is the kernel's: a value, or -errno.
 * The definition is weak and forwards to nsgx_local_system_call; a POSIX layer may replace it. */
long nsgx_system_call(long number, const long arguments[6]);

/* For what was a `syscall` instruction, which leaves errno alone. The second has that instruction's
 * registers. */
long nsgx_inline_system_call(long number, const long arguments[6]);
__attribute__((visibility("hidden"))) void nsgx_system_call_entry(void);

/* Answers what needs nothing from outside the enclave, and gives -ENOSYS for the rest. */
long nsgx_local_system_call(long number, const long arguments[6]);

/* What a POSIX layer needs to know in order to deliver signals. These are weak too. A thread of
 * pthread_create starts with that signal mask; the last is nsgx_futex_wait, for every lock of the library. */
void nsgx_system_thread_start(uint64_t mask);
void nsgx_system_thread_end(void);
bool nsgx_system_sleep(const volatile uint32_t *word, uint32_t expected, uint64_t nanoseconds);
