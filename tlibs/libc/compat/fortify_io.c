#include "tlibs/libc/compat/fortify.h"
#include "tlibs/libc/compat/variadic.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/select.h>
#include <syslog.h>
#include <unistd.h>

int __vfprintf_chk(FILE *stream, int level, const char *format, va_list arguments) {
    (void)level;
    return vfprintf(stream, format, arguments);
}

int __vprintf_chk(int level, const char *format, va_list arguments) {
    return __vfprintf_chk(stdout, level, format, arguments);
}

int __fprintf_chk(FILE *stream, int level, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(__vfprintf_chk(stream, level, format, arguments));
}

int __printf_chk(int level, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(__vfprintf_chk(stdout, level, format, arguments));
}

void __syslog_chk(int priority, int level, const char *format, ...) {
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    vsyslog(priority, format, arguments);
    va_end(arguments);
}

size_t __fread_chk(void *buffer, size_t room, size_t size, size_t count, FILE *stream) {
    REQUIRE_ROOM(size ? count : 0, size ? room / size : 0);
    return fread(buffer, size, count, stream);
}

char *__fgets_chk(char *buffer, size_t room, int size, FILE *stream) {
    REQUIRE_ROOM(size > 0 ? size : 0, room);
    return fgets(buffer, size, stream);
}

ssize_t __read_chk(int descriptor, void *buffer, size_t size, size_t room) {
    REQUIRE_ROOM(size, room);
    return read(descriptor, buffer, size);
}

char *__getcwd_chk(char *buffer, size_t size, size_t room) {
    REQUIRE_ROOM(size, room);
    return getcwd(buffer, size);
}

ssize_t __readlink_chk(const char *path, char *buffer, size_t size, size_t room) {
    REQUIRE_ROOM(size, room);
    return readlink(path, buffer, size);
}

char *__realpath_chk(const char *path, char *buffer, size_t room) {
    REQUIRE_ROOM(PATH_MAX, room);
    return realpath(path, buffer);
}

int __poll_chk(struct pollfd *descriptors, nfds_t count, int timeout, size_t room) {
    REQUIRE_ROOM(count, room / sizeof *descriptors);
    return poll(descriptors, count, timeout);
}

/* The index of a descriptor's word in an fd_set. */
long __fdelt_chk(long descriptor) {
    REQUIRE_ROOM(descriptor, FD_SETSIZE - 1);
    return descriptor / (long)NFDBITS;
}

/* open with flags that are not constant and no mode. */
int __open_2(const char *path, int flags) {
    return open(path, flags, 0);
}

int __open64_2(const char *path, int flags) {
    return __open_2(path, flags);
}

int __openat_2(int folder, const char *path, int flags) {
    return openat(folder, path, flags, 0);
}

int __openat64_2(int folder, const char *path, int flags) {
    return __openat_2(folder, path, flags);
}
