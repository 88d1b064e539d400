/* The string functions that programs spend their time in. musl's go a byte or a word at a time; the rest
 * of its <string.h> is built on these. */
#include "tlibs/libc/musl_private.h"
#include "tlibs/libc/string/vector.h"
#include "trts/runtime.h"

#include <string.h>

bool nsgx_strings_use_avx2;

void nsgx_libc_spare_wide_registers(void) {
    nsgx_strings_use_avx2 = false;
}

void *memmove(void *destination, const void *source, size_t size) {
    return CALL_KERNEL(memmove, destination, source, size);
}
ALIAS(memcpy, memmove);
ALIAS(memcpy_nochecks, memmove);
ALIAS(memcpy_verw, memmove);
ALIAS(memmove_verw, memmove);

void *memset(void *destination, int value, size_t size) {
    return CALL_KERNEL(memset, destination, value, size);
}
ALIAS(memset_verw, memset);

int memcmp(const void *left, const void *right, size_t size) {
    return CALL_KERNEL(memcmp, left, right, size);
}
ALIAS(bcmp, memcmp);

void *memchr(const void *memory, int value, size_t size) {
    return CALL_KERNEL(memchr, memory, value, size);
}

void *memrchr(const void *memory, int value, size_t size) {
    return CALL_KERNEL(memrchr, memory, value, size);
}
ALIAS(__memrchr, memrchr);

size_t strlen(const char *text) {
    return CALL_KERNEL(strlen, text);
}

char *strchrnul(const char *text, int value) {
    return CALL_KERNEL(strchrnul, text, value);
}
ALIAS(__strchrnul, strchrnul);

char *strchr(const char *text, int value) {
    char *stop = strchrnul(text, value);
    return *stop == (char)value ? stop : NULL;
}

char *strrchr(const char *text, int value) {
    return CALL_KERNEL(strrchr, text, value);
}

int strcmp(const char *left, const char *right) {
    return CALL_KERNEL(strcmp, left, right);
}

int strncmp(const char *left, const char *right, size_t limit) {
    return CALL_KERNEL(strncmp, left, right, limit);
}

char *strstr(const char *text, const char *wanted) {
    if (!wanted[0] || !wanted[1])
        return wanted[0] ? strchr(text, wanted[0]) : (char *)text;
    size_t work = 0;
    for (const char *at = text; (at = CALL_KERNEL(find_pair, at, wanted[0], wanted[1])); at++) {
        size_t matched = 2;
        while (wanted[matched] && wanted[matched] == at[matched])
            matched++;
        if (!wanted[matched])
            return (char *)at;
        /* Too many near misses would take quadratic time. musl's search is slower but linear. */
        work += matched;
        if (work > 256 + 4 * (size_t)(at - text))
            return memmem(at, strlen(at), wanted, strlen(wanted));
    }
    return NULL;
}

size_t strspn(const char *text, const char *set) {
    return CALL_KERNEL(span, text, set, true);
}

size_t strcspn(const char *text, const char *set) {
    return CALL_KERNEL(span, text, set, false);
}

char *stpcpy(char *restrict destination, const char *restrict source) {
    size_t length = strlen(source);
    return (char *)memmove(destination, source, length + 1) + length;
}
ALIAS(__stpcpy, stpcpy);

char *strcpy(char *restrict destination, const char *restrict source) {
    return memmove(destination, source, strlen(source) + 1);
}
