/* `level` asks glibc to refuse %n in a writable format. musl cannot, so it is ignored. */
#include "tlibs/libc/compat/fortify.h"
#include "tlibs/libc/compat/variadic.h"

#include <limits.h>
#include <stdio.h>

int __vsnprintf_chk(char *text, size_t size, int level, size_t room, const char *format, va_list arguments) {
    (void)level;
    REQUIRE_ROOM(size, room);
    return vsnprintf(text, size, format, arguments);
}

int __vsprintf_chk(char *text, int level, size_t room, const char *format, va_list arguments) {
    (void)level;
    int length = vsnprintf(text, room < INT_MAX ? room : INT_MAX, format, arguments);
    REQUIRE_ROOM(length + 1L, room);
    return length;
}

int __vasprintf_chk(char **text, int level, const char *format, va_list arguments) {
    (void)level;
    return vasprintf(text, format, arguments);
}

int __snprintf_chk(char *text, size_t size, int level, size_t room, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(__vsnprintf_chk(text, size, level, room, format, arguments));
}

int __sprintf_chk(char *text, int level, size_t room, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(__vsprintf_chk(text, level, room, format, arguments));
}

int __asprintf_chk(char **text, int level, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(__vasprintf_chk(text, level, format, arguments));
}
