/* Functions whose glibc form libc++'s archive depends on. The build points only that archive here. */
#include "tlibs/libc/musl_private.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

const unsigned short **__ctype_b_loc(void);
const int32_t **__ctype_tolower_loc(void);
const int32_t **__ctype_toupper_loc(void);

/* musl's locale, followed by the tables that libc++ reads straight out of glibc's. */
struct glibc_locale {
    struct musl_locale musl;
    const void *unused[7];
    const unsigned short *classes;
    const int32_t *to_lower;
    const int32_t *to_upper;
};
_Static_assert(offsetof(struct glibc_locale, classes) == 104, "glibc's layout");

/* libc++ never passes a base. */
struct glibc_locale *nsgx_glibc_newlocale(int categories, const char *name, const void *base) {
    (void)base;
    locale_t musl = newlocale(categories, name, NULL);
    if (!musl)
        return NULL;
    struct glibc_locale *locale = malloc(sizeof *locale);
    if (locale)
        *locale = (struct glibc_locale){.musl = *(struct musl_locale *)musl,
                                        .classes = *__ctype_b_loc(),
                                        .to_lower = *__ctype_tolower_loc(),
                                        .to_upper = *__ctype_toupper_loc()};
    freelocale(musl);
    return locale;
}

void nsgx_glibc_freelocale(struct glibc_locale *locale) {
    free(locale);
}

/* The GNU form returns the text, which need not be in the buffer. */
char *nsgx_glibc_strerror_r(int error, char *buffer, size_t size) {
    (void)buffer;
    (void)size;
    return strerror(error);
}

/* libunwind looks for glibc's _dl_find_object as it throws. musl's dlsym would allocate a message for
 * dlerror. */
void *nsgx_glibc_dlsym(void *library, const char *name) {
    (void)library;
    (void)name;
    return NULL;
}
