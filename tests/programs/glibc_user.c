/* Compiled against glibc's headers, as a distribution's static library is. Each line relies on a name or a
 * layout in which glibc differs from musl. */
#define _GNU_SOURCE
#include <errno.h>
#include <error.h>
#include <execinfo.h>
#include <pthread.h>
#include <regex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void use_glibc(size_t size);

void use_glibc(size_t size) {
    char text[64];
    printf("%s\n", strerror_r(ENOENT, text, sizeof text));

    regex_t pattern;
    regmatch_t matches[4] = {{3, 8}, {0, 0}, {0, 0}, {77, 77}};
    const int failure = regcomp(&pattern, "([a-z]+)(x)?", REG_EXTENDED) ||
                        regexec(&pattern, "ab 12cdef", 3, matches, REG_STARTEND);
    printf("%d %zu %d %d %d %d\n", failure, pattern.re_nsub, matches[1].rm_so, matches[1].rm_eo,
           matches[2].rm_so, matches[3].rm_so);
    regfree(&pattern);

    static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_lock(&mutex);
    printf("%d\n", pthread_mutex_trylock(&mutex));

    cpu_set_t *set = CPU_ALLOC(size);
    void *frames[8];
    printf("%d %d %s\n", set != NULL, backtrace(frames, 2), (char *)rawmemchr("needle", 'd' + (size > 99)));
    CPU_FREE(set);
    for (const char *letter = "unlocked\n"; *letter; letter++)
        putc_unlocked(*letter, stdout);

    error(0, ENOENT, "number %d", 1);
    error_at_line(0, 0, "file", 2, "line");
    /* What GCC makes of readlink. Clang 14 leaves the check out. */
    dprintf(STDOUT_FILENO, "%zd\n", __readlink_chk("/tmp/nothing is here", text, size, sizeof text));
}
