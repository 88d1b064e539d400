/* Floating-point functions that Intel's C library and glibc have, and musl lacks. */
#include "tlibs/libc/musl_private.h"

#include <fenv.h>
#include <math.h>

/* The reserved names are what objects built against those libraries' headers call. */
#define CLASSIFIERS(suffix, type)                                                                            \
    int __isnan##suffix(type value) {                                                                        \
        return __builtin_isnan(value);                                                                       \
    }                                                                                                        \
    int __isinf##suffix(type value) {                                                                        \
        return __builtin_isinf_sign(value);                                                                  \
    }                                                                                                        \
    int __isfinite##suffix(type value) {                                                                     \
        return __builtin_isfinite(value);                                                                    \
    }

CLASSIFIERS(, double)
CLASSIFIERS(f, float)
CLASSIFIERS(l, long double)

ALIAS(isnanf, __isnanf);
ALIAS(isnanl, __isnanl);
ALIAS(isinff, __isinff);
ALIAS(isinfl, __isinfl);
ALIAS(finitel, __isfinitel);

/* Both units have a mask bit for each exception, in the order of the FE_ values. */
#define MXCSR_MASK_SHIFT 7

int fegetexcept(void) {
    return (int)~(__builtin_ia32_stmxcsr() >> MXCSR_MASK_SHIFT) & FE_ALL_EXCEPT;
}

static int trap_on(int exceptions) {
    int before = fegetexcept();
    unsigned masked = ~exceptions & FE_ALL_EXCEPT;
    fenv_t environment;
    fegetenv(&environment);
    environment.__control_word = (environment.__control_word & ~FE_ALL_EXCEPT) | masked;
    environment.__mxcsr &= ~(FE_ALL_EXCEPT << MXCSR_MASK_SHIFT);
    environment.__mxcsr |= masked << MXCSR_MASK_SHIFT;
    fesetenv(&environment);
    return before;
}

int feenableexcept(int exceptions) {
    return trap_on(fegetexcept() | exceptions);
}

int fedisableexcept(int exceptions) {
    return trap_on(fegetexcept() & ~exceptions);
}
