/* The string functions that programs spend their time in. musl's go a byte or a word at a time; the rest
 * of its <string.h> is built on these. */
#include "tlibs/libc/musl_private.h"
#include "tlibs/libc/string/vector.h"

#include <limits.h>
#include <string.h>

bool nsgx_strings_use_avx2;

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

int strcmp(const char *left, const char *right) {
    return CALL_KERNEL(strcmp, left, right);
}

int strncmp(const char *left, const char *right, size_t limit) {
    return CALL_KERNEL(strncmp, left, right, limit);
}

static size_t span(const char *text, const char *set, bool of_members) {
    if (strlen(set) <= LARGEST_VECTOR_SET)
        return CALL_KERNEL(span, text, set, of_members);
    bool goes_on[UCHAR_MAX + 1];
    memset(goes_on, !of_members, sizeof goes_on);
    for (; *set; set++)
        goes_on[(unsigned char)*set] = of_members;
    goes_on[0] = false;
    size_t length = 0;
    while (goes_on[(unsigned char)text[length]])
        length++;
    return length;
}

size_t strspn(const char *text, const char *set) {
    return span(text, set, true);
}

size_t strcspn(const char *text, const char *set) {
    return span(text, set, false);
}

char *stpcpy(char *restrict destination, const char *restrict source) {
    size_t length = strlen(source);
    return (char *)memmove(destination, source, length + 1) + length;
}
ALIAS(__stpcpy, stpcpy);

char *strcpy(char *restrict destination, const char *restrict source) {
    return memmove(destination, source, strlen(source) + 1);
}
