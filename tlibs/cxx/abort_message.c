#include "tlibs/libc/fatal.h"

#include <stdarg.h>
#include <stdio.h>

/* Where libc++abi reports an uncaught exception (its type and what()), a pure virtual call and the like. */
__attribute__((noreturn)) void abort_message(const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    nsgx_abort_with(cause, NULL);
}
