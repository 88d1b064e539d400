/* regcomp and regexec with glibc's layouts. Code that nsgx-cc compiles calls musl's directly. */
#include <regex.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define GLIBC_REG_STARTEND 4

struct glibc_match {
    int start;
    int end;
};

_Static_assert(offsetof(regex_t, __nsub2) == 48 && sizeof(regex_t) == 64, "where glibc has re_nsub");

extern __typeof__(regcomp) __tlibc_regcomp;
extern __typeof__(regexec) __tlibc_regexec;

int glibc_regcomp(regex_t *pattern, const char *text, int flags) __asm__("regcomp");
int glibc_regexec(const regex_t *pattern, const char *text, size_t count, struct glibc_match *matches,
                  int flags) __asm__("regexec");

int glibc_regcomp(regex_t *pattern, const char *text, int flags) {
    const int error = __tlibc_regcomp(pattern, text, flags);
    pattern->__nsub2 = pattern->re_nsub;
    pattern->__padding2 = (char)(flags & REG_NOSUB);
    return error;
}

int glibc_regexec(const regex_t *pattern, const char *text, size_t count, struct glibc_match *matches,
                  int flags) {
    const int skipped = flags & GLIBC_REG_STARTEND ? matches[0].start : 0;
    char *part = flags & GLIBC_REG_STARTEND ? strndup(text + skipped, matches[0].end - skipped) : NULL;
    if (pattern->__padding2 & REG_NOSUB)
        count = 0;
    regmatch_t *wide = calloc(count + 1, sizeof *wide);
    int error = REG_ESPACE;
    if (wide && (part || !(flags & GLIBC_REG_STARTEND)))
        error = __tlibc_regexec(pattern, part ? part : text, count, wide, flags & ~GLIBC_REG_STARTEND);
    for (size_t index = 0; !error && index < count; index++) {
        const int shift = wide[index].rm_so < 0 ? 0 : skipped;
        matches[index] = (struct glibc_match){(int)wide[index].rm_so + shift, (int)wide[index].rm_eo + shift};
    }
    free(wide);
    free(part);
    return error;
}
