/* System calls without a C library: no errno, no thread pointer. A failure is a negative errno. */
#pragma once

#include <asm/unistd.h>
#include <stdbool.h>
#include <stdint.h>

static inline long nsgx_system6(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

/* Missing arguments are zero, which the seccomp list relies on. */
#define NSGX_SYSTEM(...) NSGX_SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define NSGX_SYSTEM_PADDED(number, a, b, c, d, e, f, ...)                                                    \
    nsgx_system6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#define NSGX_READ_ONCE(lvalue) __atomic_load_n(&(lvalue), __ATOMIC_RELAXED)
#define NSGX_WRITE_ONCE(lvalue, value) __atomic_store_n(&(lvalue), value, __ATOMIC_RELAXED)
