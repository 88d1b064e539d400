/* What objects built against glibc's or Intel's headers call, and musl lacks. */
#include <errno.h>
#include <locale.h>
#include <stdlib.h>

/* No locale changes how integers are read. */
long long strtoll_l(const char *text, char **end, int base, locale_t locale) {
    (void)locale;
    return strtoll(text, end, base);
}

unsigned long long strtoull_l(const char *text, char **end, int base, locale_t locale) {
    (void)locale;
    return strtoull(text, end, base);
}

int *__errno(void) {
    return &errno;
}

/* glibc's promise that a program has only one thread. */
char __libc_single_threaded = 0;
