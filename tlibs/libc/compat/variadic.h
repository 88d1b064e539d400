#pragma once

#include <stdarg.h>

/* The body of a printf-like function whose last named parameter is `format`. `call` uses `arguments`. */
#define RETURN_WITH_ARGUMENTS(call)                                                                          \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    int result = (call);                                                                                     \
    va_end(arguments);                                                                                       \
    return result
