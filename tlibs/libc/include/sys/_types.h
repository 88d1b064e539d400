/* The reserved spellings of the basic types, which code written for Intel's C library uses. */
#ifndef _SYS__TYPES_H_
#define _SYS__TYPES_H_

#include <sys/cdefs.h>

#define __NSGX_INTEGERS(width, type)                                                                         \
    typedef signed type __int##width##_t;                                                                    \
    typedef unsigned type __uint##width##_t;

__NSGX_INTEGERS(8, char)
__NSGX_INTEGERS(16, short)
__NSGX_INTEGERS(32, int)
__NSGX_INTEGERS(64, long)
__NSGX_INTEGERS(_least8, char)
__NSGX_INTEGERS(_least16, short)
__NSGX_INTEGERS(_least32, int)
__NSGX_INTEGERS(_least64, long)
__NSGX_INTEGERS(_fast8, char)
__NSGX_INTEGERS(_fast16, long)
__NSGX_INTEGERS(_fast32, long)
__NSGX_INTEGERS(_fast64, long)
__NSGX_INTEGERS(ptr, long)
__NSGX_INTEGERS(max, long)
#undef __NSGX_INTEGERS

typedef long __clock_t, __off_t, __ptrdiff_t, __ssize_t, __time_t;
typedef unsigned long __size_t, __wctype_t;
typedef unsigned __wint_t;
typedef float __float_t;
typedef double __double_t;
typedef __builtin_va_list __va_list;

#endif
