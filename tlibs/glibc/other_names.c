/* glibc's names for what musl has under another. They are weak, since programs bring their own versions. */
#include <pthread.h>
#include <resolv.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define WEAK __attribute__((weak))

WEAK int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module) {
    (void)module;
    return pthread_atfork(prepare, parent, child);
}

WEAK int __res_init(void) {
    return res_init();
}

WEAK cpu_set_t *__sched_cpualloc(size_t count) {
    return CPU_ALLOC(count);
}

WEAK void __sched_cpufree(cpu_set_t *set) {
    CPU_FREE(set);
}

WEAK char *canonicalize_file_name(const char *path) {
    return realpath(path, NULL);
}

WEAK void *rawmemchr(const void *memory, int byte) {
    const unsigned char *place = memory;
    while (*place != (unsigned char)byte)
        place++;
    return (void *)place;
}

/* Callers use it to choose work-arounds for old releases. This is the one whose interface we follow. */
WEAK const char *gnu_get_libc_version(void) {
    return "2.36";
}
