/* In glibc the plain name is the GNU form, which returns the text. The POSIX form is __xpg_strerror_r. */
#include <string.h>

char *glibc_strerror_r(int error, char *buffer, size_t size) __asm__("strerror_r");

char *glibc_strerror_r(int error, char *buffer, size_t size) {
    (void)buffer;
    (void)size;
    return strerror(error);
}
