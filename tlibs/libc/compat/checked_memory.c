/* Intel's bounds-checked and constant-time memory functions. */
#include "tlibs/libc/musl_private.h"

#include <errno.h>
#include <mbusafecrt.h>

errno_t memset_s(void *destination, size_t size, int value, size_t count) {
    if (!destination)
        return errno = EINVAL;
    memset(destination, value, count < size ? count : size);
    __asm__ volatile("" : : "r"(destination) : "memory");
    return count > size ? errno = EOVERFLOW : 0;
}
ALIAS(memset_verw_s, memset_s);

errno_t memmove_s(void *destination, size_t size, const void *source, size_t count) {
    if (count == 0)
        return 0;
    if (!destination || !source)
        return errno = EINVAL;
    if (count > size)
        return errno = ERANGE;
    memmove(destination, source, count);
    return 0;
}
ALIAS(memmove_verw_s, memmove_s);

errno_t memcpy_s(void *destination, size_t size, const void *source, size_t count) {
    errno_t error = memmove_s(destination, size, source, count);
    if (error && destination)
        memset(destination, 0, size);
    return error;
}
ALIAS(memcpy_verw_s, memcpy_s);

int consttime_memequal(const void *left, const void *right, size_t count) {
    const volatile unsigned char *a = left, *b = right;
    unsigned differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= a[i] ^ b[i];
    __asm__("" : "+r"(differences));
    return differences == 0;
}
