/* An enclave as ports to Intel's SDK are written: it sees every strict header, and then declares library
 * names with types of its own. It also brings its own allocator, and has no clock. */
#include "cases.h"

/* What a port's own copies of musl's headers leave behind. */
#define __DEFINED_time_t
#define __NEED_struct_timeval

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <mbusafecrt.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>
#include <wctype.h>

typedef int FILE;
typedef long pid_t;
typedef char pthread_t; /* unless <pthread.h> is included */
struct timeval {
    int seconds;
};
enum {
    SEEK_SET = 7,
    PATH_MAX = 9,
    M_PI = 3
};
FILE stdout = 1;
struct _IO_FILE {
    time_t opened;
};
struct __sigset_t {
    int signals;
};
int _SC_PAGESIZE, _IOFBF;

#if defined(_POSIX_VERSION) || defined(_XOPEN_SOURCE)
#error "portable code would take this for a POSIX system"
#endif

_Static_assert(sizeof(int_fast16_t) == 8 && sizeof(uint_fast32_t) == 8 && BUFSIZ == 8192, "as in the app");

static int own_calls;

__BEGIN_DECLS
void printf(const char *format, ...) {
    own_calls += format != NULL;
}

/* musl builds snprintf on vfprintf, and strndup on strnlen. */
void vfprintf(FILE stream) {
    own_calls += stream;
}

size_t strnlen(const char *text, size_t limit) {
    own_calls += text && limit;
    return 0;
}
__END_DECLS

static int allocations;

void *malloc(size_t size) {
    allocations++;
    void *block = sbrk((intptr_t)(size + 15) & -16);
    return block == (void *)-1 ? NULL : block;
}

void free(void *block) {
    (void)block;
}

CASE(own_definitions_do_not_take_over_the_library) {
    char text[8];
    EXPECT(snprintf(text, sizeof text, "%d", PATH_MAX) == 1 && text[0] == '9');
    EXPECT(strcmp(strndup("abcdef", 3), "abc") == 0 && own_calls == 0);
    printf("");
    vfprintf(stdout);
    EXPECT(own_calls == 2);
}

CASE(an_own_allocator_serves_the_library) {
    int before = allocations;
    EXPECT(strndup("abc", 3) != NULL && allocations == before + 1);
}

long time(long *result);

CASE(without_a_clock_there_is_no_time) {
    EXPECT(time(NULL) == -1 && errno == ENOSYS);
}

CASE(intels_older_maths_names_exist) {
    EXPECT(gamma(5) == lgamma(5) && dreml(7, 4) == -1 && isnanf(NAN) && isinfl(INFINITY) && finitel(1));
    EXPECT(feenableexcept(FE_DIVBYZERO) == 0 && fegetexcept() == FE_DIVBYZERO);
    EXPECT((__builtin_ia32_stmxcsr() & 0x1f80) == 0x1d80);
    EXPECT(fedisableexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO && fegetexcept() == 0);
}

CASE(jumps_work) {
    static jmp_buf landing;
    volatile int passes = 0;
    if (setjmp(landing) < 2)
        longjmp(landing, ++passes);
    EXPECT(passes == 2);
}

int geteuid(void);

CASE(a_trapped_call_is_answered) {
    EXPECT(geteuid() == 65534);
}
