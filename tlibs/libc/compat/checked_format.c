/* The printf family of <mbusafecrt.h>. */
#include "tlibs/libc/compat/variadic.h"
#include "tlibs/libc/musl_private.h"

#include <errno.h>
#include <limits.h>
#include <mbusafecrt.h>
#include <stdbool.h>
#include <stdio.h>

#define TAKE_WHAT_FITS SIZE_MAX
#define TAKE_ALL (SIZE_MAX - 1)

/* `unit` is the size of a character, which also picks the narrow or the wide printf. */
static int print(size_t unit, void *destination, size_t size, size_t count, const void *format,
                 va_list arguments) {
    if (format && !destination && size == 0 && count == 0)
        return 0;
    if (!format || !destination || size == 0) {
        errno = EINVAL;
        return -1;
    }
    size_t room = count < size ? count + 1 : size;
    room = room < INT_MAX ? room : INT_MAX;
    int length = unit == 1 ? vsnprintf(destination, room, format, arguments)
                           : vswprintf(destination, room, format, arguments);
    if (length >= 0 && (size_t)length < room)
        return length;

    bool may_cut = count < size || count == TAKE_WHAT_FITS;
    memset((char *)destination + (may_cut ? room - 1 : 0) * unit, 0, unit);
    if (!may_cut)
        errno = ERANGE;
    return -1;
}

int _vsnprintf_s(char *destination, size_t size, size_t count, const char *format, va_list arguments) {
    return print(1, destination, size, count, format, arguments);
}

int _vsnwprintf_s(WCHAR *destination, size_t size, size_t count, const WCHAR *format, va_list arguments) {
    return print(sizeof(WCHAR), destination, size, count, format, arguments);
}

int _vsprintf_s(char *destination, size_t size, const char *format, va_list arguments) {
    return _vsnprintf_s(destination, size, TAKE_ALL, format, arguments);
}
ALIAS(vsprintf_s, _vsprintf_s);

int _vswprintf_s(WCHAR *destination, size_t size, const WCHAR *format, va_list arguments) {
    return _vsnwprintf_s(destination, size, TAKE_ALL, format, arguments);
}
ALIAS(vswprintf_s, _vswprintf_s);

int _snprintf_s(char *destination, size_t size, size_t count, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(_vsnprintf_s(destination, size, count, format, arguments));
}

int _snwprintf_s(WCHAR *destination, size_t size, size_t count, const WCHAR *format, ...) {
    RETURN_WITH_ARGUMENTS(_vsnwprintf_s(destination, size, count, format, arguments));
}

int sprintf_s(char *destination, size_t size, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(_vsprintf_s(destination, size, format, arguments));
}

int swprintf_s(WCHAR *destination, size_t size, const WCHAR *format, ...) {
    RETURN_WITH_ARGUMENTS(_vswprintf_s(destination, size, format, arguments));
}
