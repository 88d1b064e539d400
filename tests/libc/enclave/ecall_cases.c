/* What happens to a thread's state from one root ECALL to the next. */
#include "cases.h"

#include <errno.h>
#include <pthread.h>

int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *module);

static pthread_key_t key;
static _Thread_local int visited;
static int destroyed;

static void count_destruction(void *unused) {
    (void)unused;
    destroyed++;
}

CASE(step_leave_state) {
    visited = 1;
    EXPECT(pthread_key_create(&key, count_destruction) == 0 && pthread_setspecific(key, &key) == 0);
    EXPECT(__cxa_thread_atexit_impl(count_destruction, NULL, NULL) == 0);
    errno = EDOM;
}

CASE(step_find_state_kept) {
    EXPECT(visited && pthread_getspecific(key) == &key && destroyed == 0);
}

CASE(step_find_state_destroyed) {
    EXPECT(errno == 0 && !visited && !pthread_getspecific(key) && destroyed == 2);
}

CASE(step_exit_thread) {
    pthread_exit(NULL);
}
