#include "tlibs/libc/compat/fortify.h"

#include <string.h>
#include <wchar.h>

/* Those that write exactly `count` elements. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define COUNTED(name, type, source_type)                                                                     \
    type *__##name##_chk(type *destination, source_type source, size_t count, size_t room) {                 \
        REQUIRE_ROOM(count, room);                                                                           \
        return name(destination, source, count);                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

COUNTED(memcpy, void, const void *)
COUNTED(memmove, void, const void *)
COUNTED(mempcpy, void, const void *)
COUNTED(memset, void, int)
COUNTED(strncpy, char, const char *)
COUNTED(stpncpy, char, const char *)
COUNTED(wmemcpy, wchar_t, const wchar_t *)
COUNTED(wmemmove, wchar_t, const wchar_t *)
COUNTED(wmemset, wchar_t, wchar_t)
COUNTED(wcsncpy, wchar_t, const wchar_t *)

char *__strcpy_chk(char *destination, const char *source, size_t room) {
    REQUIRE_ROOM(strlen(source) + 1, room);
    return strcpy(destination, source);
}

char *__stpcpy_chk(char *destination, const char *source, size_t room) {
    REQUIRE_ROOM(strlen(source) + 1, room);
    return stpcpy(destination, source);
}

char *__strcat_chk(char *destination, const char *source, size_t room) {
    REQUIRE_ROOM(strlen(destination) + strlen(source) + 1, room);
    return strcat(destination, source);
}

char *__strncat_chk(char *destination, const char *source, size_t count, size_t room) {
    REQUIRE_ROOM(strlen(destination) + strnlen(source, count) + 1, room);
    return strncat(destination, source, count);
}

size_t __mbsrtowcs_chk(wchar_t *destination, const char **source, size_t count, mbstate_t *state,
                       size_t room) {
    REQUIRE_ROOM(count, room);
    return mbsrtowcs(destination, source, count, state);
}

void __explicit_bzero_chk(void *destination, size_t count, size_t room) {
    REQUIRE_ROOM(count, room);
    explicit_bzero(destination, count);
}
